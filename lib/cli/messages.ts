/** `status` and `trace`. */
import { boardOf, type Board } from '../report/board.ts'
import { caption, causeOf, describeDelivery } from '../report/describe.ts'
import { readHistory } from '../report/history.ts'
import type { Row } from '../report/row.ts'
import { readState } from '../report/state.ts'
import { findTrace, type Trace } from '../report/trace.ts'
import { localTime } from '../store/files.ts'
import { duration, shortId, stepNote } from '../text/wording/report.ts'
import { askBridge } from './health.ts'
import { findPerson, listedGuests, readNaming, type Naming } from './people.ts'
import {
  folder,
  indented,
  language,
  print,
  printJson,
  printVerdict,
  report,
  table,
  words,
  type ExitCode,
} from './terminal.ts'

const MOST_CANDIDATES = 10

export async function status(json: boolean): Promise<ExitCode> {
  const [{ health, guests }, state, nameOf] = await Promise.all([askBridge(), readState(folder), readNaming()])
  const board = boardOf(state)
  const { open, openCount, unsentCount, totals } = board
  if (json) {
    printJson({ health, guests, open: asJson(open, board), openCount, unsentCount, totals, folder })
  } else {
    for (const { level, what, next } of health) printVerdict(level, what, next)
    print(...listedGuests(guests))
    const ended = Object.entries(totals).map(([state, count]) => `${report.state[state as Row['state']]} ${count}`)
    print(
      '',
      words.counts(openCount, unsentCount),
      ...listed(open, openCount, board, nameOf).map(indented),
      ended.join(' · '),
    )
  }
  return health.some(({ level, kind }) => level === 'bad' || kind === 'login-none') ? 1 : 0
}

/** The latest messages, or the latest that hold the words of `search` or come from `person`. */
export async function recent(json: boolean, search?: string, person?: string): Promise<ExitCode> {
  const from = person && (await findPerson(person))
  if (person !== undefined && !from) throw new Error(words.guests.unknown(person))
  const [state, page, nameOf] = await Promise.all([
    readState(folder),
    search || from ? readHistory(folder, { words: search, from }) : undefined,
    readNaming(),
  ])
  const board = boardOf(state)
  const rows = page ? page.rows.toReversed() : [...board.recent.toReversed(), ...board.open]
  const count = page ? rows.length : board.recent.length + board.openCount
  if (json) printJson(asJson(rows, board))
  else if (rows.length === 0) print(page ? report.noMatch : words.noMessages)
  else print(...(page?.next ? [report.olderMatches] : []), ...listed(rows, count, board, nameOf))
  return 0
}

export async function trace(ending: string, json: boolean): Promise<ExitCode> {
  const found = await findTrace(folder, ending)
  if (Array.isArray(found)) {
    if (found.length === 0 && /\D/.test(ending) && (await findPerson(ending))) return recent(json, undefined, ending)
    if (found.length === 0) throw new Error(words.noSuchMessage(ending))
    throw new Error([words.ambiguous(ending, found.length), ...found.slice(-MOST_CANDIDATES).map(indented)].join('\n'))
  }
  if (json) printJson(found)
  else print(...told(found, await readNaming()))
  return 0
}

function asJson(rows: Row[], { deliveries }: Board): object[] {
  return rows.map((row) => {
    const delivery = deliveries[row.lead]
    return { ...row, unsent: delivery !== undefined && (delivery.waiting || delivery.setAside), delivery }
  })
}

function listed(rows: Row[], count: number, { deliveries }: Board, nameOf: Naming): string[] {
  const cells = rows.map((row) => {
    const delivery = deliveries[row.lead]
    const { label, notes = [] } = delivery ? describeDelivery(delivery, report) : {}
    return [
      shortId(row.id),
      timeOf(row.receivedAt).slice(5, 19),
      [report.state[row.state], label].filter(Boolean).join(', '),
      [nameOf(row.from), caption(row, report), causeOf(row, language), ...notes].filter(Boolean).join(' · '),
    ]
  })
  return [...table(cells), ...(count > rows.length ? [report.more(count - rows.length)] : [])]
}

function told(found: Trace, nameOf: Naming): string[] {
  const { id, from, text, origin, files, retryOf, retriedAs, mergedWith, steps, answer, bubbles } = found
  const heading = [
    id,
    nameOf(from),
    from,
    retryOf && report.retryOf(retryOf),
    retriedAs && report.retriedAs(retriedAs),
    mergedWith && report.mergedWith(mergedWith),
  ]
  const stepCells = steps.map((step) => [
    timeOf(step.at),
    report.state[step.state],
    step.ms === undefined ? '' : duration(step.ms, report),
    [stepNote(step, report), step.session].filter(Boolean).join(' · '),
  ])
  const bubbleCells = bubbles.map(({ at, fate, code, text }) => [
    at ? timeOf(at) : '',
    report.fate[fate] + (code ? ` (${code})` : ''),
    text,
  ])
  return [
    heading.filter(Boolean).join(' · '),
    ...[origin ? caption({ text, origin }, report) : text, ...files.map((name) => `[${name}]`)]
      .filter(Boolean)
      .map(indented),
    '',
    ...table(stepCells),
    ...(answer === undefined ? [] : ['', report.answer, indented(answer)]),
    ...(bubbles.length > 0 ? ['', ...table(bubbleCells)] : []),
  ]
}

function timeOf(at: string): string {
  return localTime(Date.parse(at))
}
