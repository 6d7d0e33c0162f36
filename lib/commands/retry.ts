import { isMishap, isWithdrawn, precedes, wentStale, type Unanswered } from '../journal/records.ts'
import type { Conversations } from '../people/conversations.ts'
import type { Ledger } from '../queue/ledger.ts'
import { nameOf } from '../replies/naming.ts'
import { ageOf } from '../replies/replies.ts'
import { DAY_MS } from '../store/clock.ts'
import { lines, literal } from '../text/format.ts'
import { isAll, numberIn } from '../text/slash.ts'
import type { Wording } from '../text/wording/index.ts'
import type { Call } from './command.ts'
import { isQuotedBy } from './quoted.ts'

const MOST_LISTED = 10

export interface RetryParts {
  ledger: Ledger
  conversations: Conversations
  wording: Wording
  /** Queues a request again. */
  enqueue: (request: Unanswered) => void
}

/** Nothing old or withdrawn runs unless it is picked by its number, from a list that showed its age. */
export function retry(parts: RetryParts, { sender, argument, record, isStale }: Call): string | Promise<string> {
  const { conversations, ledger, wording } = parts
  if (isStale) return wording.command.stale('retry')
  const number = numberIn(argument)
  if (argument && number === undefined && !isAll(argument)) return wording.command.takesNothing('retry')
  const requests = ledger.of(sender).unanswered.filter(({ sources: [first] }) => first && precedes(first, record))
  const now = Date.now()
  const isRecent = (request: Unanswered): boolean => now - request.endedAt < DAY_MS && !isWithdrawn(request)
  const outstanding = requests.filter((request) => isRecent(request) && !request.isSuperseded)
  const { ids = [], at = 0 } = conversations.stateOf(sender).listedRetries ?? {}
  // After a newer failure, a number could be meant for the notice of that.
  const isListed = now - at < DAY_MS && requests.every((request) => request.endedAt <= at || !isRecent(request))

  // A retry that the panel queued in format 1 names its request.
  const id = record.arrival.retryOf ?? (isListed && number ? ids[number - 1] : undefined)
  if (id) {
    const named = requests.filter((request) => request.id === id)
    return named.length > 0 ? run(parts, sender, named) : wording.command.alreadyRetried
  }
  const listed = requests.filter((request) => isRecent(request) && isListed && ids.includes(request.id))
  // What someone has stopped on purpose is part of "all" only if the list has shown it.
  const all = requests.filter(
    (request) => (outstanding.includes(request) && isMishap(request)) || listed.includes(request),
  )
  if (isAll(argument) && all.length > 0) return run(parts, sender, all)
  const quoted = requests.findLast(({ sources }) => isQuotedBy(record, sources))
  if (!argument && quoted) return run(parts, sender, [quoted])
  if (!argument && outstanding.length === 1) return run(parts, sender, outstanding)
  return requests.length > 0
    ? list(parts, sender, requests.slice(-MOST_LISTED), requests.some(isRecent))
    : wording.command.nothingToRetry
}

function run({ conversations, enqueue, wording }: RetryParts, sender: string, requests: Unanswered[]): string {
  const inOrder = requests.toSorted((a, b) => (a.sources[0]?.arrival.n ?? 0) - (b.sources[0]?.arrival.n ?? 0))
  const { abandoned } = conversations.stateOf(sender)
  const here = [conversations.currentId(sender), abandoned]
  const elsewhere = inOrder.find(({ target }) => target && !here.includes(target.session))?.target
  for (const request of inOrder) enqueue(request)
  const names = inOrder.map(({ sources }) => nameOf(sources, wording))
  return lines(
    wording.command.retrying(
      names.length > MOST_LISTED ? [...names.slice(0, MOST_LISTED), `… (${names.length})`] : names,
    ),
    elsewhere && wording.command.retriesElsewhere(elsewhere.cwd && literal(elsewhere.cwd)),
  )
}

async function list(
  { conversations, wording }: RetryParts,
  sender: string,
  requests: Unanswered[],
  hasRecent: boolean,
): Promise<string> {
  await conversations.update(sender, { listedRetries: { ids: requests.map(({ id }) => id), at: Date.now() } })
  const items = requests.map((request) => {
    const { sources, failure } = request
    const state =
      wording.command.retryStates[isWithdrawn(request) ? 'withdrawn' : wentStale(request) ? 'stale' : failure.state]
    return `${wording.notice.aged(nameOf(sources, wording), ageOf(sources))} · ${state}`
  })
  return wording.command.retryWhich(items, hasRecent)
}
