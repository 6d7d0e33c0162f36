// The real outbox on a real journal, with a fake clock and a scripted carrier.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, vi } from 'vitest'
import { Mailboxes } from '../../lib/outbox/mailboxes.ts'
import { Outbox } from '../../lib/outbox/outbox.ts'
import { Journal } from '../../lib/journal/journal.ts'
import { bubbleCutter } from '../../lib/text/bubbles.ts'
import { WORDING } from '../../lib/text/wording/index.ts'
import { fakeClock, journalFiles, MINUTE, pass, tempFolder } from '../support/in-process.ts'

export const ME = 'me@im.wechat'
export const WORDS = WORDING.en.outbox
export const REFUSED = { outcome: 'refused', code: 'RET_-2' }
export const INVALID = { outcome: 'invalid', code: 'RET_-2' }
export const UNKNOWN = { outcome: 'unknown', code: 'TIMEOUT' }

/** Paragraphs of 150 characters: with `bubbleChars: 250`, one to a bubble. */
export const paragraphs = (count: number) => Array.from({ length: count }, (_, i) => `P${i} `.padEnd(150, 'x'))

/** An upload's error, as the protocol gives it. */
export const failure = (code: string) => Object.assign(new Error('the CDN answered HTTP 500 (-5104001)'), { code })

/** The user has just written, unless `silent` is set. */
export async function openOutbox({ silent = false, ...limits }: Record<string, any> = {}) {
  fakeClock()
  const folder = tempFolder()
  const log = { info: vi.fn(), warn: vi.fn(), error: vi.fn() }
  let messages = 0

  const box = {
    folder,
    log,
    journal: undefined as unknown as Journal,
    outbox: undefined as unknown as Outbox,
    mailboxes: undefined as unknown as Mailboxes,
    isOffline: false,
    /** The bots of those who have a login of their own. */
    bots: {} as Record<string, string>,
    bot: 'bot' as string | undefined,
    admits: (user: string) => user !== 'stranger',
    /** What WeChat makes of a send; nothing means that it accepts it. */
    respond: (() => undefined) as (envelope: any, signal: AbortSignal) => any,
    upload: (async ({ name, path }) => ({ name, content: readFileSync(path, 'utf8') })) as (...args: any[]) => any,
    /** Every send, with its time and outcome. */
    tries: [] as any[],
    /** The texts, and the names of the files, that were accepted. */
    get shown(): string[] {
      return box.tries.filter(({ outcome }) => outcome === 'accepted').map(({ text, item }) => text ?? item.name)
    },

    /** A message from the user. */
    hear(fields = {}) {
      const id = String(++messages)
      box.journal.append({ id, state: 'received', from: ME, bot: box.bot, contextToken: `token ${id}`, ...fields })
    },
    post: (text: string, fields = {}) => box.outbox.post({ to: ME, kind: 'answer', text, ...fields }),
    /** Gives the way to make it stale. */
    passing(kind: 'prompt' | 'progress', text: string) {
      const stale = new AbortController()
      box.outbox.postPassing({ to: ME, kind, text }, stale.signal)
      return () => stale.abort()
    },
    snapshot(name: string) {
      const path = join(folder, 'outbox', `copy-${name}`)
      mkdirSync(join(folder, 'outbox'), { recursive: true })
      writeFileSync(path, `content of ${name}`)
      return { name, path, source: `/deliverables/${name}`, size: 1 }
    },
    /** Uses up sends, and forgets them. */
    async spend(sends: number) {
      for (let i = 0; i < sends; i++) {
        box.post('filler')
        await pass(1500)
      }
      box.tries = []
    },
    /** The user writes, and a minute goes by. */
    async write() {
      box.hear()
      await pass(MINUTE)
    },
    async close() {
      await box.outbox.close()
      await box.journal.close()
    },
    /** `edit` changes the journal's text while the outbox is down. */
    async restart(edit = (text: string) => text) {
      await box.close()
      const path = join(folder, journalFiles(folder).at(-1)!)
      writeFileSync(path, edit(readFileSync(path, 'utf8')))
      await start()
    },
  }

  async function send(envelope, signal) {
    const attempt = { ...envelope, at: performance.now() }
    box.tries.push(attempt)
    const result = (await box.respond(envelope, signal)) ?? { outcome: 'accepted', messageId: `m${box.tries.length}` }
    attempt.outcome = result.outcome
    return result
  }

  async function start() {
    const mailboxes = (box.mailboxes = new Mailboxes())
    box.journal = await Journal.open(folder, { mailboxes })
    box.outbox = new Outbox({
      journal: box.journal,
      mailboxes,
      log: log as any,
      limits: { sendIntervalMs: 1500, sendBudget: 10, bubbleChars: 2000, retentionDays: 30, ...limits },
      wording: WORDS,
      cutter: bubbleCutter,
      carrier(user) {
        const bot = box.bots[user] ?? box.bot
        return bot ? { bot, isOffline: box.isOffline, send, upload: (...args) => box.upload(...args) } : undefined
      },
      admits: (user) => box.admits(user),
    })
  }

  await start()
  if (!silent) box.hear()
  onTestFinished(async () => {
    await box.close()
    expect(vi.getTimerCount(), 'timers after close').toBe(0)
    expect(log.error.mock.calls.filter(([event]) => event !== 'upload failed')).toEqual([])
    const contents = new Map(box.tries.map(({ clientId, text, item }) => [clientId, text ?? item]))
    for (const { clientId, text, item } of box.tries) {
      expect(text ?? item, 'one content to a client_id').toEqual(contents.get(clientId))
      expect(text?.length ?? 0).toBeLessThanOrEqual(limits.bubbleChars ?? 2000)
    }
  })
  return box
}

/** A send or an upload that lasts until it is aborted. */
export const aborted = (signal: AbortSignal) => new Promise((resolve) => signal.addEventListener('abort', resolve))
