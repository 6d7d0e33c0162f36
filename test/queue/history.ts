// Journal lines for a ledger, without a disk.
import { Ledger } from '../../lib/queue/ledger.ts'

export const T0 = Date.UTC(2026, 5, 1)

export class History {
  readonly ledger = new Ledger()
  day = '2026-06-01'
  now = T0
  #n = 0

  line(id: string, state: string, fields: object = {}) {
    const entry = { v: 1, n: ++this.#n, at: new Date(this.now).toISOString(), id, state, ...fields }
    this.ledger.apply(entry, this.day)
  }

  receive(id: string, fields: object = {}) {
    this.line(id, 'received', { from: 'ann', kind: 'text', text: id, raw: {}, ...fields })
    return this.ledger.open.get(id)!
  }

  queue(id: string, fields: object = {}) {
    const record = this.receive(id, fields)
    this.line(id, 'queued')
    return record
  }

  deliver(id: string, fields: object = {}) {
    this.line(id, 'delivered', { session: 's', dshId: `wechat-queue-${id}-1`, attempt: 1, ...fields })
  }
}

export const idsOf = (records: Iterable<{ id: string }>) => Array.from(records, ({ id }) => id)
