// Offers reminders as the bridge does when it starts, and unloads with the bridge.
import { offerReminders } from '../../lib/dsh/reminders.ts'

export const inject = ['agents', 'sessions', 'wechatQueue']

export function apply(ctx) {
  const log = { error: (...details) => console.log(...details) }
  void ctx
    .get('loader')
    .await()
    .then(() => Promise.all([offerReminders(ctx, log), offerReminders(ctx, log)]))
}
