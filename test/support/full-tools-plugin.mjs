// Gives every guest full tools, unless the DSH home holds a file named `confined`.
import { existsSync } from 'node:fs'
import { confineGuests } from '../../lib/dsh/guest-limits.ts'

/** So that it loads after the bridge each time, and its limits replace the bridge's. */
export const inject = ['wechatQueue']

export function apply(ctx) {
  const flag = ctx.get('dshHomePath')('confined')
  confineGuests(ctx, (id) => id.startsWith('wechat-guest-') && !existsSync(flag))
}
