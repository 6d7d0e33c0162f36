import type { Accounts } from '../wechat/accounts.ts'
import type { BridgeControl } from '../app/tools.ts'
import type { Config } from '../config.ts'
import type { Mailboxes } from '../outbox/mailboxes.ts'
import { examine, finding, type Finding } from '../report/health.ts'

/** What the panel looks at and acts on, whether or not the bridge runs. */
export interface Station extends BridgeControl {
  readonly config: Config
  readonly accounts: Accounts
  readonly mailboxes: Mailboxes | undefined
}

export function healthOf({ phase, problem, chat, accounts }: Station): Finding[] {
  if (phase !== 'running') return [finding(phase, phase === 'failed' ? problem : '')]
  if (!chat) return [finding('stopped')]
  return examine({
    login: accounts.state,
    hasOwner: chat.access.owner !== undefined,
    connection: chat.link.health,
    diskFault: chat.journal.fault?.code,
    journalGaps: chat.journal.gaps.length,
    mailboxes: chat.access.admitted().map((user) => chat.outbox.status(user)),
  })
}
