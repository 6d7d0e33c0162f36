import pTimeout from 'p-timeout'
import { invocationOf } from '../commands/table.ts'
import { statusText } from '../commands/status.ts'
import { unusableFolder, type Config } from '../config.ts'
import type { Host } from '../dsh/host.ts'
import { Acknowledgements } from '../inbound/acknowledgements.ts'
import { Intake } from '../inbound/intake.ts'
import { Preparation } from '../inbound/preparation.ts'
import { Journal } from '../journal/journal.ts'
import type { Target } from '../journal/message-entries.ts'
import type { MessageRecord, Unanswered } from '../journal/records.ts'
import { enclose, Outbox } from '../outbox/outbox.ts'
import { removeStraySnapshots } from '../outbox/snapshots.ts'
import { Conversations } from '../people/conversations.ts'
import { eraseMarked } from '../people/erasure.ts'
import { Consent } from '../prompts/consent.ts'
import { PhonePrompts } from '../prompts/phone.ts'
import type { PromptRegistry } from '../prompts/registry.ts'
import { Background } from '../queue/background.ts'
import { Downtime } from '../queue/downtime.ts'
import { Following } from '../queue/following.ts'
import { Queue } from '../queue/queue.ts'
import { Recorder } from '../queue/recorder.ts'
import type { Conclusion } from '../queue/turn-machine.ts'
import { Replies } from '../replies/replies.ts'
import { emptyState } from '../report/state.ts'
import { faultOf } from '../store/errors.ts'
import type { Log } from '../store/log.ts'
import { bubbleCutter } from '../text/bubbles.ts'
import { WORDING } from '../text/wording/index.ts'
import type { Accounts } from '../wechat/accounts.ts'
import type { Link } from '../wechat/link.ts'
import { wireCommands } from './commands.ts'
import { DesktopActions } from './desktop-actions.ts'
import { announceDiskFaults } from './disk-notice.ts'
import { watchJournal } from './journal-log.ts'
import { keepAwake } from './keep-awake.ts'
import { Logins } from './logins.ts'
import { MessageActions } from './message-actions.ts'
import { Notifier } from './notifier.ts'
import { PeopleActions } from './people-actions.ts'
import { View, type GuestView } from './view.ts'

export interface BridgeSetup {
  folder: string
  config: Config
  host: Host
  registry: PromptRegistry
  log: Log
  accounts: Pick<Accounts, 'current' | 'guests' | 'removeGuest' | 'renameGuest'>
  /** Stops this bridge and starts another. */
  restart(): void
  /** A bridge that is told to stop while it starts takes up no work: its host may be gone already. */
  stopping?: AbortSignal
}

/** A running bridge, as the panel and the agent's tools use it. */
export interface Bridge {
  view: View
  messages: MessageActions
  people: PeopleActions
  desktop: DesktopActions
  notifier: Notifier
  /** What /status would tell this person. */
  statusOf(sender: string): Promise<string>
  /** Switches to the logins that are now in force, while the queue runs on. */
  followLogin(): Promise<void>
  /** Leaves unfinished work as it is in the journal, and no timer or connection behind. */
  close: () => Promise<void>
}

/** Wires the parts together and starts them. The caller holds the folder's lock. */
export async function startBridge(setup: BridgeSetup): Promise<Bridge> {
  const { folder, config, host, registry, log, accounts } = setup
  const { catalog } = host
  let isClosed = false
  const wording = WORDING[config.language]
  const state = emptyState()
  const { ledger, mailboxes, knownIds, sentFiles, sessions, promptHistory: history } = state

  // All that can fail comes first, while there is nothing to close yet.
  const logins = await Logins.open(setup)
  const { access, links } = logins
  const tell = (to: string, text: string): void => void outbox.post({ to, kind: 'answer', text })
  const conversations = await Conversations.open({ folder, config, wording, host, access, tell })
  await eraseMarked({ folder, access, conversations, host, log })
  await conversations.createWorkingFolder().catch((error: unknown) => {
    throw unusableFolder(config.cwd, faultOf(error).code)
  })
  const journal = (await Journal.open(folder, state)).setMaxListeners(0)
  const downtime = new Downtime(journal, ledger)
  await removeStraySnapshots(folder, mailboxes)

  const admits = (sender: string): boolean => access.roleOf(sender) !== undefined
  const isOwner = (sender: string): boolean => access.roleOf(sender) === 'owner'

  // Outwards: what is said, and how it leaves.
  const carrier = (user: string): Link['carrier'] => links.of(user).carrier
  const outbox = new Outbox({
    journal,
    mailboxes,
    log,
    limits: config,
    wording: wording.outbox,
    cutter: bubbleCutter,
    carrier,
    admits,
  })
  const answers = { folder, config, wording, sentFiles }
  const replies = new Replies({
    ...answers,
    outbox,
    isGuest: (sender) => !conversations.isOwner(sender),
    currentId: (sender) => conversations.currentId(sender),
    typing: (sender) => links.of(sender).connection?.typing(sender, outbox.contextToken(sender)),
  })
  const prompts = new PhonePrompts({ registry, history, journal, outbox, log, config, wording, isOwner })
  const consent = new Consent({ conversations, prompts, history, outbox, wording })

  // The middle: turns, whoever begins them.
  const recorder = new Recorder(journal, conversations)
  const background = new Background({ journal, ledger, sessions, log, host, conversations, replies })
  const noteBackground = background.note.bind(background)
  const queue: Queue = new Queue(
    {
      journal,
      ledger,
      log,
      recorder,
      conversations,
      prompts,
      replies,
      limits: config,
      admits,
      noteBackground,
      runCommand: runQueuedCommand,
    },
    downtime,
  )
  const following = new Following({
    journal,
    ledger,
    sessions,
    log,
    recorder,
    queue,
    background,
    host,
    access,
    conversations,
  })

  // Inwards: from a poll to a lane, or to a command.
  const extras = { journal, ledger, link: links.owners, log, folderFor }
  const preparation = new Preparation({ extras, conversations, catalog, queue, background, wording, admits })
  const acknowledgements = new Acknowledgements({ config, wording, journal, outbox, queue, consent })
  const people = new PeopleActions({ access, accounts, conversations, host, journal, log, queue, onChange: resume })
  const retry = (request: Unanswered): void => preparation.retry(request)
  const healthOf = (sender: string): Link['health'] => links.of(sender).health
  const cutOff = (): GuestView[] => view.cutOff()
  const status = { catalog, conversations, wording, outbox, queue, background, journal, healthOf, cutOff }
  const runCommand = wireCommands({
    status,
    sessions: { catalog, conversations, wording, journal, queue, following },
    retries: { ledger, conversations, wording, enqueue: retry },
    people: {
      access,
      conversations,
      journal,
      wording,
      cutOff,
      setGuest: (id, isTrusted) => people.setGuest(id, isTrusted),
    },
    staleAfterMs: config.staleAfterMs,
    consent,
  })
  const intake = new Intake({
    ...{ journal, ledger, knownIds, log, wording, access, outbox, queue, replies, consent, runCommand },
    isBusy: (sender) => ledger.lane(sender).size + queue.lane(sender).turns.length + background.of(sender).length > 0,
    carries: (bot, sender) => links.carries(bot, sender),
    onHeard: (sender) => {
      queue.noteDowntime()
      following.followCurrent(sender)
    },
    enqueue: (record, message) => {
      preparation.start(record, message)
      acknowledgements.onQueued(record)
    },
  })

  const view = new View({ access, conversations, journal, ledger, links, mailboxes, outbox, queue })
  const letSleep = config.preventSleep ? keepAwake(log, (code) => (view.keepAwakeFault = code)) : undefined
  watchJournal({ config, journal, ledger, log })
  announceDiskFaults({ access, journal, ledger, log, outbox, wording })
  host.preferencesOf = (session) => conversations.preferencesOf(session)
  host.journaled = () => journal.trySync()
  host.on('unasked', (conversation) => following.consider(conversation))
  host.on('typed', (conversation) => following.onTyped(conversation))
  host.on('background', (session) => background.changed(session))

  async function runQueuedCommand(record: MessageRecord, signal: AbortSignal): Promise<Conclusion> {
    const { from: to, text: typed } = record.arrival
    const invocation = invocationOf(typed)
    if (!invocation) throw new Error('this release has no such command')
    const text = await runCommand(invocation, record, signal)
    return { outcome: { state: 'replied' }, reply: enclose({ to, kind: 'answer', message: record.id, text }) }
  }

  async function folderFor(sender: string, signal: AbortSignal, target?: Target): Promise<string> {
    const reached = conversations.reach(sender, target).catch(() => undefined) // The turn will report that.
    const conversation = await pTimeout(reached, { milliseconds: config.deliverTimeoutMs, message: false, signal })
    return conversation?.cwd ?? target?.cwd ?? conversations.optionsOf(sender).cwd
  }

  /** Takes up all that waits for those who are admitted now. */
  function resume(): void {
    queue.resume()
    preparation.resume()
    intake.resume()
    following.catchUp()
    outbox.wake()
  }

  async function followLogin(): Promise<void> {
    if (isClosed) return
    if (logins.isHandOverDue) return handOver()
    const followed = logins.follow({ receive: intake.receive.bind(intake), changed: () => outbox.wake() })
    people.applyAccess()
    await followed
  }

  /** The next start erases what is the former owner's, and only then lets the new one in. */
  async function handOver(): Promise<void> {
    const leaving = access.admitted().filter((id) => id !== accounts.current?.userId && mailboxes.of(id).window)
    await logins.bidFarewell(leaving, outbox, wording)
    await people.dismissAll()
    if (!isClosed) setup.restart()
  }

  async function close(): Promise<void> {
    isClosed = true
    host.removeAllListeners()
    letSleep?.()
    for (const part of [intake, preparation, acknowledgements, prompts, background]) part.close()
    await Promise.all([queue.close(), outbox.close(), links.disconnect()])
    await Promise.all([journal.close(), access.settled(), conversations.settled()])
  }

  // Not awaited: until this returns, nobody can tell the bridge of a further login.
  if (!setup.stopping?.aborted) followLogin().catch((error: unknown) => log.error('login not put into force', error))
  return {
    view,
    people,
    messages: new MessageActions({ answers, access, ledger, mailboxes, outbox, queue, retry }),
    desktop: new DesktopActions({ access, conversations, following, prompts }),
    notifier: new Notifier({ answers, access, journal, outbox }),
    statusOf: (sender) => statusText(status, sender),
    followLogin,
    close,
  }
}
