import { isDeepStrictEqual } from 'node:util'
import type { Context } from '@deepseek-ai/cordis'
import { clearOrphanedLock } from './orphaned-lock.ts'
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

  /** Does nothing if that is stored already, since DSH takes its lock even for a write that changes nothing. */
  async write(json: string): Promise<void> {
    const store = need(this.#ctx, 'credentials')
    const records = credentialRecords(this.#ctx)
    await this.clearOrphanedLock()
    if (!records) {
      if ((await this.read()) !== json) await store.set(this.#reference, json)
      return
    }
    const payload: unknown = JSON.parse(json)
    if (!isDeepStrictEqual((await records.readRecord(this.#record))?.payload, payload))
      await records.modifyRecord(this.#record, () => Promise.resolve({ kind: 'grant', payload }))
    await this.#removeReference()
  }

  async remove(): Promise<void> {
    const records = credentialRecords(this.#ctx)
    await this.clearOrphanedLock()
    if (await records?.readRecord(this.#record)) await records?.deleteRecord(this.#record)
    await this.#removeReference()
  }

  /** Never rejects: if the lock stays, the next write reports it. */
  async clearOrphanedLock(): Promise<void> {
    const file = find(this.#ctx, 'credentials')?.spec?.filename
    if (file) await clearOrphanedLock(file).catch(() => undefined)
  }

  async #removeReference(): Promise<void> {
    const store = need(this.#ctx, 'credentials')
    if (await store.resolve(this.#reference)) await store.unset(this.#reference)
  }
}
