// Offers reminders as the bridge does when it starts, and unloads with the bridge.
import { offerReminders } from '../../lib/dsh/reminders.ts'

const log = { error: (...details) => console.log(...details) }

export function apply(root) {
  root.inject(['agents', 'sessions', 'wechatQueue'], (ctx) => {
    const offerTwice = () => Promise.all([offerReminders(ctx, log), offerReminders(ctx, log)])
    void ctx.get('loader').await().then(offerTwice)
  })
}
