import { afterEach, expect, it, vi } from 'vitest'
import { Intake, type IntakeSetup } from '../../lib/inbound/intake.ts'

afterEach(() => vi.useRealTimers())

const textMessage = (id: number) => ({
  message_id: String(id),
  from_user_id: 'owner@im.wechat',
  message_type: 1,
  item_list: [{ type: 1, text_item: { text: `message ${id}` } }],
})

const no = () => undefined

const intakeWith = (parts: object) =>
  new Intake({
    access: { roleOf: () => 'owner' },
    knownIds: { hasId: no, hasFingerprint: no },
    consent: { read: no, isOption: no },
    carries: () => true,
    onHeard: no,
    ...parts,
  } as unknown as IntakeSetup)

it('keeps the time at which messages were written if the computer sleeps before their batch or within it', async () => {
  vi.useFakeTimers({ now: 100_000 })
  const writtenAt: number[] = []
  function append({ lagMs }: { lagMs: number }) {
    writtenAt.push(Date.now() - lagMs)
    vi.advanceTimersByTime(900_000)
  }
  const intake = intakeWith({ journal: { append, synced: no }, ledger: { open: new Map() } })

  const messages = [1, 2].map((id) => ({ raw: textMessage(id), writtenAt: 97_000 }))
  vi.advanceTimersByTime(900_000)
  await intake.receive({ messages, first: false }, 'bot')
  expect(writtenAt).toEqual([97_000, 97_000])
})

it('lists replayed history as it was written, though the clock ticks while it is journaled', async () => {
  vi.useFakeTimers({ now: 3_600_000 })
  const open = new Map()
  function append(entry: { id: string }) {
    if (open.size === 0) vi.advanceTimersByTime(1)
    open.set(entry.id, { id: entry.id, arrival: { ...entry, at: new Date().toISOString() } })
  }
  const staleNotice = vi.fn()
  const intake = intakeWith({
    journal: { append, atomically: no, synced: no },
    ledger: { open },
    replies: { staleNotice },
  })

  const messages = [2000, 2000, 1000].map((writtenAt, index) => ({ raw: textMessage(index + 1), writtenAt }))
  await intake.receive({ messages, first: true }, 'bot')
  expect(staleNotice.mock.calls[0]![0].flat().map(({ id }) => id)).toEqual(['3', '1', '2'])
})
