import { mkdtemp, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { onTestFinished, vi } from 'vitest'
import { Connection, type ConnectionOptions } from '../../lib/protocol/connection.ts'
import { download, type DownloadTarget } from '../../lib/protocol/download.ts'
import { type Attachment, type Inbound, readMessage } from '../../lib/protocol/inbound.ts'
import { type OutboundItem, textItem } from '../../lib/protocol/outbound.ts'
import { TIMINGS } from '../../lib/protocol/timings.ts'
import { startWeChat, type Switches, type WeChat } from '../support/wechat/index.ts'

export const never = new AbortController().signal

/** Pauses are short. Deadlines keep their length unless a test is about one, so a loaded machine trips none. */
const QUICK = {
  retry: 5,
  longestRetry: 20,
  longestReconnect: 20,
  longestTransferRetry: 20,
  probe: 10,
  longestProbe: 20,
  pollSettled: 50,
  typingBeat: 10,
  shutdown: 5000,
}

export const eventually = <Result>(check: () => Result) => vi.waitFor(check, { timeout: 20_000, interval: 5 })

export async function fakeWeChat(switches: Partial<Switches> = {}) {
  const wechat = await startWeChat(switches)
  onTestFinished(() => wechat.close())
  return wechat
}

export async function tempFolder() {
  const folder = await mkdtemp(join(tmpdir(), 'wechat-protocol-'))
  onTestFinished(() => rm(folder, { recursive: true, force: true }))
  return folder
}

/** A connection to the fake, not yet started, and a record of all that it reports. */
export function connect(wechat: WeChat, options: Partial<ConnectionOptions> = {}) {
  const batches: Parameters<ConnectionOptions['receive']>[0][] = []
  const cursors: string[] = []
  const healths: Connection['health'][] = []
  const logs: Record<string, unknown>[] = []
  const log = (event, fields) => logs.push({ event, ...fields })
  const timings = { ...TIMINGS, ...QUICK, ...options.timings }
  const connection = new Connection({
    account: wechat.account,
    baseUrl: wechat.baseUrl,
    cdnBaseUrl: wechat.cdnBaseUrl,
    cursor: '',
    receive: async (batch) => void batches.push(batch),
    saveCursor: async (cursor) => void cursors.push(cursor),
    onHealth: (health) => healths.push(health),
    log,
    ...options,
    timings,
  })
  onTestFinished(() => connection.close())
  const inbound = () => batches.flatMap((batch) => batch.messages.flatMap(({ raw }) => readMessage(raw) ?? []))
  return {
    connection,
    batches,
    cursors,
    healths,
    logs,
    inbound,
    arrival: (id: string): Promise<Inbound> =>
      eventually(() => {
        const message = inbound().find((candidate) => candidate.id === id)
        if (!message) throw new Error(`Message ${id} has not arrived`)
        return message
      }),
    downloadTo: (target: DownloadTarget, attachment: Attachment, signal = never) =>
      download({ baseUrl: wechat.cdnBaseUrl, timings, log }, attachment, target, signal),
    send: (content: string | OutboundItem, clientId: string = crypto.randomUUID()) => {
      const item = typeof content === 'string' ? textItem(content) : content
      const contextToken = inbound().at(-1)?.contextToken
      return connection.send({ to: wechat.account.userId, clientId, contextToken, item }, never)
    },
  }
}

export async function started(switches: Partial<Switches> = {}, options: Partial<ConnectionOptions> = {}) {
  const wechat = await fakeWeChat(switches)
  const link = connect(wechat, options)
  link.connection.start()
  return { wechat, phone: wechat.phone, ...link }
}
