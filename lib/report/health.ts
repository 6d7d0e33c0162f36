import type { MailboxStatus } from '../outbox/outbox.ts'
import type { Health } from '../protocol/health.ts'
import type { FindingKind } from '../text/wording/report.ts'
import type { LoginState } from '../wechat/accounts.ts'

export const STARTUP_ERROR_FILE = 'startup-error.txt'

export type Level = 'good' | 'pending' | 'warning' | 'bad'

/** One thing that is so about the bridge. It names no person, and holds no secret and no message text. */
export interface Finding {
  kind: FindingKind
  level: Level
  /** An error code, a count, or the reason why the bridge did not start. */
  detail: string
}

/** What only the process of a running bridge knows. */
export interface Vitals {
  login: LoginState
  hasOwner: boolean
  connection: Health | undefined
  /** How many guests have a login that no longer works. */
  guestsCutOff?: number
  /** Someone else has scanned the owner's code. */
  isUndecided?: boolean
  diskFault: string | undefined
  keepAwakeFault?: string
  journalGaps: number
  mailboxes: MailboxStatus[]
}

const LEVELS: Record<FindingKind, Level> = {
  absent: 'bad',
  silent: 'bad',
  failed: 'bad',
  locked: 'warning',
  disabled: 'warning',
  stopped: 'warning',
  starting: 'pending',
  disk: 'bad',
  'login-none': 'warning',
  'login-damaged': 'bad',
  'login-dead': 'bad',
  'login-unsaved': 'warning',
  'login-undecided': 'warning',
  'guest-login': 'warning',
  conflict: 'bad',
  offline: 'bad',
  proxy: 'bad',
  'keep-awake': 'warning',
  'not-written': 'warning',
  'no-owner': 'bad',
  'send-refused': 'bad',
  'send-failing': 'bad',
  unconfirmed: 'warning',
  'missing-files': 'warning',
  held: 'warning',
  rationed: 'warning',
  aside: 'warning',
  gaps: 'warning',
  connecting: 'pending',
  connected: 'good',
}

export function finding(kind: FindingKind, detail: string | number = ''): Finding {
  return { kind, level: LEVELS[kind], detail: String(detail) }
}

/** All that is worth saying about a running bridge. The first is the headline: the cause comes before its effects. */
export function examine(vitals: Vitals): Finding[] {
  const { login, guestsCutOff = 0, diskFault, keepAwakeFault, journalGaps } = vitals
  const link = linkFinding(vitals)
  const isLinkUp = link.level === 'good' || link.level === 'pending'
  const troubles = [
    diskFault !== undefined && finding('disk', diskFault),
    !isLinkUp && link,
    vitals.connection && !vitals.hasOwner && finding('no-owner'),
    ...(isLinkUp ? sendFindings(vitals.mailboxes) : []),
    vitals.isUndecided && finding('login-undecided'),
    guestsCutOff > 0 && finding('guest-login', guestsCutOff),
    login === 'unsaved' && finding('login-unsaved'),
    keepAwakeFault !== undefined && finding('keep-awake', keepAwakeFault),
  ].filter((each) => typeof each === 'object')
  // Old damage stays until its file expires, so it never takes the headline.
  return [...(troubles.length > 0 ? troubles : [link]), ...(journalGaps > 0 ? [finding('gaps', journalGaps)] : [])]
}

function linkFinding({ connection, login }: Vitals): Finding {
  if (!connection) return finding(login === 'damaged' ? 'login-damaged' : 'login-none')
  if (connection.state === 'logged-out') return finding('login-dead')
  if (connection.state === 'offline' && connection.code === 'PROXY_403') return finding('proxy')
  return finding(connection.state, connection.state === 'offline' ? connection.code : '')
}

function sendFindings(mailboxes: MailboxStatus[]): Finding[] {
  const stuckAt = (...obstacles: MailboxStatus['obstacle'][]): MailboxStatus[] =>
    mailboxes.filter(({ held, obstacle }) => held > 0 && obstacles.includes(obstacle))
  const withCode = (kind: FindingKind, [first]: MailboxStatus[]): Finding[] =>
    first ? [finding(kind, first.code)] : []
  const counted = (kind: FindingKind, countOf: (status: MailboxStatus) => number, among = mailboxes): Finding[] => {
    const count = among.reduce((sum, status) => sum + countOf(status), 0)
    return count > 0 ? [finding(kind, count)] : []
  }
  return [
    ...withCode('send-refused', stuckAt('refused')),
    ...withCode('send-failing', stuckAt('network')),
    // A block shows even if it has only swallowed the replies to commands so far.
    ...counted('unconfirmed', (status) => status.unconfirmed || status.unconfirmedInARow),
    ...counted('missing-files', (status) => status.missingFiles),
    ...counted('held', ({ held }) => held, stuckAt('budget')),
    ...counted('not-written', ({ held }) => held, stuckAt('not-written')),
    ...counted('rationed', ({ held }) => held, stuckAt('rationed')),
    ...counted('aside', ({ aside }) => aside),
  ]
}
