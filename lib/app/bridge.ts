import pTimeout from 'p-timeout'
import { Access } from '../people/access.ts'
import { briefing } from '../dsh/briefing.ts'
import type { Chat } from './chat.ts'
import { Conversations } from '../people/conversations.ts'
import { ChatDesk } from './desk.ts'
import { announceDiskFaults } from './disk-notice.ts'
import { applyAccess } from './revocation.ts'
import { Intake } from '../inbound/intake.ts'
import { logEntry } from './journal-log.ts'
import { Link } from '../wechat/link.ts'
import { Prompts } from '../prompts/prompts.ts'
import type { Config } from '../config.ts'
import type { Follower } from '../dsh/agent-turns.ts'
import type { Host } from '../dsh/host.ts'
import { keepAwake } from './keep-awake.ts'
import type { Mailboxes } from '../outbox/mailboxes.ts'
import { Outbox } from '../outbox/outbox.ts'
import { removeStraySnapshots } from '../outbox/snapshots.ts'
import type { Account } from '../protocol/account.ts'
import { emptyState } from '../report/state.ts'
import { Queue } from '../queue/queue.ts'
import { Cursors } from '../store/cursors.ts'
import { Journal } from '../journal/journal.ts'
import type { Log } from '../store/log.ts'
import { removeExpired } from '../journal/retention.ts'
import { bubbleCutter } from '../text/bubbles.ts'
import { WORDING } from '../text/wording/index.ts'

export interface BridgeSetup {
  folder: string
  config: Config
  host: Host
  log: Log
  /** The login in force. */
  account: () => Account | undefined
}

export interface Bridge {
  chat: Chat
  mailboxes: Mailboxes
  /** Switches to the login that is now in force, or to none, while the queue runs on. */
  followLogin(): Promise<void>
  /** Leaves unfinished work as it is in the journal, and no timer or connection behind. */
  close: () => Promise<void>
}

/** Wires the parts together and starts them. The caller holds the folder's lock. */
export async function startBridge(setup: BridgeSetup): Promise<Bridge> {
  const { folder, config, host, log } = setup
  let account: Account | undefined
  let isClosed = false
  const wording = WORDING[config.language]
  const state = emptyState()
  const { ledger, mailboxes, knownIds, sentFiles } = state

  // All that can fail comes first, while there is nothing to close yet.
  const access = await Access.open(folder, config.allowFrom, () => account && (config.owner ?? account.userId))
  const tell = (to: string, text: string): void => void outbox.post({ to, kind: 'answer', text })
  const conversations = await Conversations.open({ folder, config, wording, host, access, tell })
  const link = new Link(config, await Cursors.open(folder), log)
  const journal = await Journal.open(folder, state)
  await removeStraySnapshots(folder, mailboxes)

  const outbox: Outbox = new Outbox({
    journal,
    mailboxes,
    log,
    limits: config,
    wording: wording.outbox,
    cutter: bubbleCutter,
    carrier: () => link.carrier,
    admits: (user) => access.roleOf(user) !== undefined,
  })
  const prompts = new Prompts({ access, config, journal, log, outbox, wording })
  const queue = new Queue({ journal, ledger, knownIds, log, limits: config, desk: new ChatDesk(() => chat) })
  const folderFor = async (sender: string, signal: AbortSignal): Promise<string> => {
    const reached = conversations.reach(sender).catch(() => undefined) // The turn will report that.
    const conversation = await pTimeout(reached, { milliseconds: config.deliverTimeoutMs, message: false, signal })
    return conversation?.cwd ?? conversations.recipeOf(sender).cwd
  }
  const extras = { journal, ledger, link, log, folderFor }
  const answers = { folder, config, wording, sentFiles }
  const chat: Chat = {
    extras,
    answers,
    config,
    wording,
    log,
    journal,
    host,
    link,
    access,
    conversations,
    outbox,
    prompts,
    queue,
  }
  const intake = new Intake(chat)
  const letSleep = config.preventSleep ? keepAwake(log) : undefined

  watchJournal(chat)
  announceDiskFaults(chat)
  host.listener = {
    person: (sender) => prompts.person(sender),
    briefing: (sender) => briefing(conversations.stateOf(sender).prompt),
  }

  const adopt: Follower = ({ sender, conversation, turn }) => queue.adopt(sender, conversation, turn)

  async function followLogin(): Promise<void> {
    const next = setup.account()
    if (isClosed || next?.token === account?.token) return
    account = next
    const events = { receive: intake.receive.bind(intake), changed: () => outbox.wake() }
    const replaced = next ? link.connect(next, events) : link.disconnect()
    applyAccess(chat)
    // Without an owner nobody is admitted, and the turns that the last bridge left would be dropped.
    if (access.owner) host.agentTurns.reportTo(adopt)
    intake.resume()
    await replaced
  }

  async function close(): Promise<void> {
    isClosed = true
    host.listener = undefined
    host.agentTurns.reportTo(undefined)
    letSleep?.()
    intake.close()
    prompts.close()
    await Promise.all([queue.close(), outbox.close(), link.disconnect()])
    await Promise.all([journal.close(), access.settled(), conversations.settled()])
  }

  await followLogin()
  return { chat, mailboxes, followLogin, close }
}

/** Logs what the journal does, and keeps its files within their age. */
function watchJournal({ config, journal, log, queue }: Chat): void {
  const expire = (): void => {
    removeExpired(journal, config.retentionDays).then(
      (files) => files > 0 && log.info('journal files expired', { files }),
      (error: unknown) => log.error('retention failed', error),
    )
  }
  if (journal.tornBytes > 0) log.warn('journal had a torn last write, now cut off', { bytes: journal.tornBytes })
  for (const n of journal.gaps.slice(0, 20)) log.warn('journal has a gap: a line is damaged or missing', { n })
  journal.on('entry', (entry) => logEntry(log, queue.ledger, entry))
  journal.on('day', expire)
  expire()
}
