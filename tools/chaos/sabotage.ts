// Breaks a copy of the bundle on purpose, to show that a chaos run can fail.
import { cpSync, readFileSync, realpathSync, unlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import manifest from '../../package.json' with { type: 'json' }
import { profileOf } from '../../test/support/home.ts'
import { OWNER } from '../../test/support/wechat/index.ts'

export const SABOTAGES = {
  /** The cursor is saved before the messages are in the journal. */
  'cursor-first': [/(await this\.#handOver\(.*)(\n.*\n)(.*await this\.#moveCursor\(.*)/g, '$3$2$1'],
  /** Recovery hands a message over again without asking the session's log. */
  'blind-recovery': [/(function planRecovery\(.*\) \{)/g, '$1 return { action: "deliver-again" };'],
  /** A /yes counts for a card that the phone did not show when it was written. */
  'unseen-yes': [/^ {2}wasShownBy\(.*\) \{/gm, '$& return true;'],
  /** /stop says that it has stopped a turn, which runs on. */
  'empty-stop': [/^ {2}async cancel\(isStalled\) \{/gm, '$& return true;'],
  /** Work runs however long it has waited. */
  'never-stale': [/^ {2}#isStale\(.*\) \{/gm, '$& return false;'],
  /** Every answer goes to the owner. */
  'wrong-phone': [/^async function replyFor\(\w+, (\w+), \w+\) \{/gm, `$& $1 = { ...$1, to: "${OWNER}" };`],
  /** Nobody is told of a job that a restart has ended. */
  'forgotten-jobs': [/^ {2}lostWorkNotice\(.*\) \{/gm, '$& return {};'],
} as const

export type Sabotage = keyof typeof SABOTAGES

export function sabotaged(bundle: string, name: Sabotage): string {
  const [pattern, replacement] = SABOTAGES[name]
  const places = bundle.match(pattern)?.length ?? 0
  if (places !== 1) throw new Error(`The sabotage "${name}" needs one match of ${pattern} in the bundle, not ${places}`)
  return bundle.replace(pattern, replacement)
}

/** Gives a home its own, broken copy of the plugin in place of the link to the shared one. */
export function sabotage(home: string, name: Sabotage) {
  const plugin = join(profileOf(home), 'node_modules', manifest.name)
  const original = realpathSync(plugin)
  unlinkSync(plugin)
  cpSync(original, plugin, { recursive: true })
  const bundle = join(plugin, 'dist/index.js')
  writeFileSync(bundle, sabotaged(readFileSync(bundle, 'utf8'), name))
}
