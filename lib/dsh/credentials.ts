import type { Context } from '@deepseek-ai/cordis'
import { find, need } from './services.ts'
import { credentialRecords } from './versions.ts'

/** The reference is for hosts without records. They accept the record's key as a name too, and then never boot again. */
const ENTRIES = {
  owner: { record: 'wechat-queue/account', reference: 'WECHAT_QUEUE_ACCOUNT' },
  guests: { record: 'wechat-queue/guests', reference: 'WECHAT_QUEUE_GUESTS' },
}

/** The owner's login or the guests' logins in DSH's credential store, as JSON text. */
export class Credentials {
  readonly #ctx: Context
  readonly #record: string
  readonly #reference: string

  constructor(ctx: Context, whose: keyof typeof ENTRIES = 'owner') {
    this.#ctx = ctx
    this.#record = ENTRIES[whose].record
    this.#reference = ENTRIES[whose].reference
  }

  async read(): Promise<string | undefined> {
    const store = find(this.#ctx, 'credentials')
    const payload = (await credentialRecords(this.#ctx)?.readRecord(this.#record))?.payload
    // The reference is also where a login from before an upgrade of DSH lies.
    return payload ? JSON.stringify(payload) : (await store?.resolve(this.#reference))?.value
  }

  async write(json: string): Promise<void> {
    const records = credentialRecords(this.#ctx)
    if (!records) return need(this.#ctx, 'credentials').set(this.#reference, json)
    await records.modifyRecord(this.#record, () =>
      Promise.resolve({ kind: 'grant', payload: JSON.parse(json) as unknown }),
    )
    await this.#removeReference()
  }

  async remove(): Promise<void> {
    await credentialRecords(this.#ctx)?.deleteRecord(this.#record)
    await this.#removeReference()
  }

  async #removeReference(): Promise<void> {
    const store = need(this.#ctx, 'credentials')
    if (await store.resolve(this.#reference)) await store.unset(this.#reference)
  }
}
