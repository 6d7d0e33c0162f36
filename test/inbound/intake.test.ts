import { afterEach, expect, it, vi } from 'vitest'
import { Intake, type IntakeSetup } from '../../lib/inbound/intake.ts'

afterEach(() => vi.useRealTimers())

const textMessage = (id: number) => ({
  message_id: String(id),
  from_user_id: 'owner@im.wechat',
  message_type: 1,
  item_list: [{ type: 1, text_item: { text: `message ${id}` } }],
})

it('keeps the time at which messages were written if the computer sleeps before their batch or within it', async () => {
  vi.useFakeTimers({ now: 100_000 })
  const writtenAt: number[] = []
  function append({ lagMs }: { lagMs: number }) {
    writtenAt.push(Date.now() - lagMs)
    vi.advanceTimersByTime(900_000)
  }
  const no = () => undefined
  const intake = new Intake({
    journal: { append, synced: no },
    ledger: { open: new Map() },
    access: { roleOf: () => 'owner' },
    knownIds: { hasId: no, hasFingerprint: no },
    consent: { read: no, isOption: no },
    carries: () => true,
    onHeard: no,
  } as unknown as IntakeSetup)

  const messages = [1, 2].map((id) => ({ raw: textMessage(id), writtenAt: 97_000 }))
  vi.advanceTimersByTime(900_000)
  await intake.receive({ messages, first: false }, 'bot')
  expect(writtenAt).toEqual([97_000, 97_000])
})
