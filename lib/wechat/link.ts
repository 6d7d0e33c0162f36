import type { Config } from '../config.ts'
import type { Carrier } from '../outbox/ports.ts'
import type { Account } from '../protocol/account.ts'
import { Connection, type Batch, type Health } from '../protocol/connection.ts'
import { download } from '../protocol/download.ts'
import type { Log as ProtocolLog } from '../protocol/health.ts'
import type { Attachment } from '../protocol/inbound.ts'
import { textItem, type OutboundItem } from '../protocol/outbound.ts'
import { TIMINGS } from '../protocol/timings.ts'
import type { Cursors } from '../store/cursors.ts'
import type { Log } from '../store/log.ts'

export interface LinkEvents {
  /** Resolves when the batch is durable; only then does the cursor move. */
  receive(batch: Batch, bot: string): Promise<void>
  changed(): void
}

/** One person's connection. A new login replaces it while everything else runs on. */
export class Link {
  readonly #config: Config
  readonly #cursors: Cursors
  readonly #log: ProtocolLog
  #connection: Connection | undefined

  constructor(config: Config, cursors: Cursors, log: Pick<Log, 'info' | 'warn'>) {
    this.#config = config
    this.#cursors = cursors
    this.#log = (event, fields) => log[(fields?.code ?? fields?.advice) ? 'warn' : 'info'](event, fields)
  }

  get connection(): Connection | undefined {
    return this.#connection
  }

  /** Nothing while nobody is logged in. */
  get health(): Health | undefined {
    return this.#connection?.health
  }

  get carrier(): Carrier | undefined {
    const connection = this.#connection
    if (!connection || connection.health.state === 'logged-out') return undefined
    return {
      bot: connection.account.botId,
      isOffline: connection.health.state === 'offline',
      send: ({ text = '', item, ...address }, signal) =>
        connection.send({ ...address, item: (item as OutboundItem | undefined) ?? textItem(text) }, signal),
      upload: ({ path, name }, to, signal) => connection.upload({ path, name, to }, signal),
    }
  }

  /** The CDN asks for no login, so a download goes on whatever becomes of that. */
  download(attachment: Attachment, path: string, signal: AbortSignal): Promise<{ size: number }> {
    const cdn = { baseUrl: this.#config.cdnBaseUrl, timings: TIMINGS, log: this.#log }
    return download(cdn, attachment, { path, maxBytes: this.#config.maxAttachmentBytes }, signal)
  }

  /** Takes effect at once; resolves when the connection before it has closed. */
  async connect(account: Account, events: LinkEvents): Promise<void> {
    const { botId } = account
    const closed = this.disconnect()
    this.#connection = new Connection({
      account,
      baseUrl: this.#config.baseUrl,
      cdnBaseUrl: this.#config.cdnBaseUrl,
      cursor: this.#cursors.get(botId),
      receive: (batch) => events.receive(batch, botId),
      saveCursor: (cursor) => this.#cursors.save(botId, cursor),
      onHealth: () => events.changed(),
      log: this.#log,
    })
    this.#connection.start()
    await closed
  }

  async disconnect(): Promise<void> {
    const connection = this.#connection
    this.#connection = undefined
    await connection?.close()
    await this.#cursors.settled()
  }
}
