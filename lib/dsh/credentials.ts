import type { Context } from '@deepseek-ai/cordis'
import { find, need } from './services.ts'
import { credentialRecords } from './versions.ts'

const RECORD = 'wechat-queue/account'
/** For hosts without records. They accept the record's key as a name too, and then never boot again. */
const REFERENCE = 'WECHAT_QUEUE_ACCOUNT'

/** The login in DSH's credential store, as JSON text. */
export class Credentials {
  readonly #ctx: Context

  constructor(ctx: Context) {
    this.#ctx = ctx
  }

  async read(): Promise<string | undefined> {
    const store = find(this.#ctx, 'credentials')
    const payload = (await credentialRecords(this.#ctx)?.readRecord(RECORD))?.payload
    // The reference is also where a login from before an upgrade of DSH lies.
    return payload ? JSON.stringify(payload) : (await store?.resolve(REFERENCE))?.value
  }

  async write(json: string): Promise<void> {
    const records = credentialRecords(this.#ctx)
    if (!records) return need(this.#ctx, 'credentials').set(REFERENCE, json)
    await records.modifyRecord(RECORD, () => Promise.resolve({ kind: 'grant', payload: JSON.parse(json) as unknown }))
    await this.#removeReference()
  }

  async remove(): Promise<void> {
    await credentialRecords(this.#ctx)?.deleteRecord(RECORD)
    await this.#removeReference()
  }

  async #removeReference(): Promise<void> {
    const store = need(this.#ctx, 'credentials')
    if (await store.resolve(REFERENCE)) await store.unset(REFERENCE)
  }
}
