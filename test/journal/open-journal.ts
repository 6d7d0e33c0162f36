import { onTestFinished, vi } from 'vitest'
import { Mailboxes } from '../../lib/outbox/mailboxes.ts'
import { Ledger } from '../../lib/queue/ledger.ts'
import { Journal } from '../../lib/journal/journal.ts'
import { emptyState } from '../../lib/report/state.ts'

/** A journal with the bridge's own projections, and every line that they were given. */
export async function openJournal(folder: string) {
  const [ledger, mailboxes] = [new Ledger(), new Mailboxes()]
  const lines: any[] = []
  const recorder = { apply: (line) => void lines.push(line), gap() {}, oldestDay: () => undefined }
  const journal = await Journal.open(folder, [ledger, mailboxes, recorder])
  onTestFinished(() => journal.close())
  return { journal, ledger, mailboxes, lines }
}

const STEPS = {
  received: () => ({ from: 'me', kind: 'text', text: '你好 😀', bot: 'bot' }),
  queued: () => ({}),
  delivered: (id) => ({ session: 'session', dshId: `dsh-${id}`, attempt: 1 }),
  running: () => ({ turn: 1 }),
  replied: (id) => ({ out: [{ key: `key-${id}`, to: 'me', kind: 'answer', message: id, text: '好的' }] }),
  sent: (id) => ({ to: 'me', clientId: `key-${id}`, parts: [{ key: `key-${id}`, end: 2 }], outcome: 'accepted' }),
}
type Step = keyof typeof STEPS

/** The lines of a message's life, from one step to another. */
export function life(id: string, first: Step = 'received', last: Step = 'sent'): object[] {
  const steps = Object.keys(STEPS) as Step[]
  return steps
    .slice(steps.indexOf(first), steps.indexOf(last) + 1)
    .map((step) => ({ ...(step === 'sent' ? { type: step } : { id, state: step }), ...STEPS[step](id) }))
}

/** Lines as the journal writes them. */
export const asText = (lines: object[], firstN = 1) =>
  lines
    .map((line, i) => `${JSON.stringify({ v: 1, n: firstN + i, at: '2026-03-10T04:00:00.000Z', ...line })}\n`)
    .join('')

/** A journal with all of the bridge's projections, and a count of the entries that they were given. */
export async function openState(folder: string) {
  const state = emptyState()
  const applied = vi.spyOn(state.knownIds, 'apply')
  const journal = await Journal.open(folder, state)
  const replayed = applied.mock.calls.length
  applied.mockRestore()
  const warnings: any[] = []
  journal.on('warning', (event, fields) => warnings.push({ event, ...fields }))
  onTestFinished(() => journal.close())
  const write = async (lines: object[]) => {
    for (const line of lines) journal.append(line as any)
    await journal.synced()
  }
  return { journal, state, replayed, warnings, write }
}
