/** `status` and `trace`. */
import { boardOf, type Row } from '../report/board.ts'
import { readState } from '../report/state.ts'
import { findTrace, type Trace } from '../report/trace.ts'
import { localTime } from '../store/files.ts'
import { caption, duration, shortId, stepNote } from '../text/wording/report.ts'
import { askHealth } from './health.ts'
import { folder, indented, print, printJson, printVerdict, report, table, words, type ExitCode } from './terminal.ts'

const MOST_CANDIDATES = 10

export async function status(json: boolean): Promise<ExitCode> {
  const [health, state] = await Promise.all([askHealth(), readState(folder)])
  const { open, openCount, unsentCount, totals } = boardOf(state)
  if (json) {
    printJson({ health, open, openCount, unsentCount, totals, folder })
  } else {
    for (const { level, what, next } of health) printVerdict(level, what, next)
    const ended = Object.entries(totals).map(([state, count]) => `${report.state[state as Row['state']]} ${count}`)
    print('', words.counts(openCount, unsentCount), ...listed(open, openCount).map(indented), ended.join(' · '))
  }
  return health.some(({ level, kind }) => level === 'bad' || kind === 'login-none') ? 1 : 0
}

export async function recent(json: boolean): Promise<ExitCode> {
  const { open, openCount, recent } = boardOf(await readState(folder))
  const rows = [...recent.toReversed(), ...open]
  if (json) printJson(rows)
  else print(...(rows.length > 0 ? listed(rows, recent.length + openCount) : [words.noMessages]))
  return 0
}

export async function trace(ending: string, json: boolean): Promise<ExitCode> {
  const found = await findTrace(folder, ending)
  if (Array.isArray(found)) {
    if (found.length === 0) throw new Error(words.noSuchMessage(ending))
    throw new Error([words.ambiguous(ending, found.length), ...found.slice(-MOST_CANDIDATES).map(indented)].join('\n'))
  }
  if (json) printJson(found)
  else print(...told(found))
  return 0
}

function listed(rows: Row[], count: number): string[] {
  const cells = rows.map(({ id, receivedAt, state, cause, unsent, ...row }) => [
    shortId(id),
    timeOf(receivedAt).slice(5, 19),
    [report.state[state], cause, unsent && report.unsent].filter(Boolean).join(', '),
    caption(row, report),
  ])
  return [...table(cells), ...(count > rows.length ? [report.more(count - rows.length)] : [])]
}

function told({ id, from, text, origin, files, retryOf, mergedWith, steps, answer, bubbles }: Trace): string[] {
  const heading = [id, from, retryOf && report.retryOf(retryOf), mergedWith && report.mergedWith(mergedWith)]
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
