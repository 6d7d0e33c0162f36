import { createReadStream } from 'node:fs'
import { text as readText } from 'node:stream/consumers'
import * as v from 'valibot'
import type { Settings } from './settings.ts'

/** Its message says what to do, and holds nothing that the server or the token file supplied. */
export class WeLinkError extends Error {
  override name = 'WeLinkError'
}

export type Query = { username: string; offset: number } & (
  { action: 'dates' } | { action: 'day'; date: string } | { action: 'search'; query: string }
)

/** Enough for the token and whatever an editor puts around it. */
const TOKEN_FILE_BYTES = 1024

const TOO_OLD = 'Update WeLink to a release that has agent queries, and check that baseUrl is its address.'
const MALFORMED = `The answer is not a valid WeLink page. ${TOO_OLD}`
const NO_ENDPOINT = `The server has no agent query endpoint. ${TOO_OLD}`
const ADVICE: Partial<Record<number, string>> = {
  400: 'WeLink did not accept the query. Update WeLink and this plugin, so that their versions agree.',
  401: "The token is wrong or its grant has expired. Make a new grant in WeLink's settings and save its token in the token file.",
  403: "The grant does not cover this conversation or this kind of query, or was made for another WeChat account. Make a new grant in WeLink's settings that does.",
  404: NO_ENDPOINT,
  405: NO_ENDPOINT,
  503: 'WeLink has not loaded the chat data yet. Open WeLink, let it finish, and ask again.',
}

const paging = { has_more: v.boolean(), next_offset: v.optional(v.number()) }
const datesPage = v.object({ dates: v.array(v.pipe(v.string(), v.isoDate())), ...paging })
const itemsPage = v.object({
  items: v.array(
    v.object({
      date: v.string(),
      time: v.string(),
      speaker: v.string(),
      is_mine: v.boolean(),
      type: v.pipe(v.number(), v.integer()),
      content: v.string(),
      content_truncated: v.boolean(),
    }),
  ),
  returned: v.number(),
  ...paging,
})

export type Page = v.InferOutput<typeof datesPage | typeof itemsPage>

/** The system's code for a failure. The messages around it can quote a path or a header. */
function codeOf(error: unknown): string {
  const { code, cause } = error as { code?: unknown; cause?: unknown }
  if (typeof code === 'string') return code
  return cause ? codeOf(cause) : 'no error code'
}

async function readToken(path: string, signal: AbortSignal): Promise<string> {
  const content = await readText(createReadStream(path, { end: TOKEN_FILE_BYTES, signal })).catch((error: unknown) => {
    throw new WeLinkError(`The token file cannot be read (${codeOf(error)}). Check tokenFile (or WELINK_TOKEN_FILE).`)
  })
  const token = content.trim()
  if (/^[\da-f]{64}$/i.test(token)) return token
  throw new WeLinkError(
    "The token file must hold only WeLink's agent token, 64 hex digits, as UTF-8 text. The phone-pairing token does not work.",
  )
}

function adviceFor(status: number): string {
  if (status >= 300 && status < 400) return 'Redirects are not followed. Set baseUrl to the final address of WeLink.'
  return ADVICE[status] ?? "Look at WeLink's own log, and ask again."
}

async function* limited(body: AsyncIterable<Uint8Array> | null, maxBytes: number): AsyncGenerator<Uint8Array> {
  let size = 0
  for await (const chunk of body ?? []) {
    size += chunk.length
    if (size > maxBytes) {
      throw new WeLinkError(`The answer is over ${maxBytes} bytes. Lower maxItems, or raise maxResponseBytes.`)
    }
    yield chunk
  }
}

async function post(settings: Settings, query: Query, cancelled: AbortSignal): Promise<string> {
  const deadline = AbortSignal.timeout(settings.timeoutMs)
  const signal = AbortSignal.any([cancelled, deadline])
  try {
    const response = await fetch(`${settings.baseUrl}/api/agent/query`, {
      method: 'POST',
      headers: {
        authorization: `Bearer ${await readToken(settings.tokenFile, signal)}`,
        'content-type': 'application/json',
      },
      body: JSON.stringify({ ...query, max_items: settings.maxItems, max_chars: settings.maxContentChars }),
      redirect: 'manual',
      signal,
    })
    if (response.status === 200) return await readText(limited(response.body, settings.maxResponseBytes))
    await response.body?.cancel()
    throw new WeLinkError(`WeLink answered HTTP ${response.status}. ${adviceFor(response.status)}`)
  } catch (error) {
    if (cancelled.aborted) throw new WeLinkError('The query was cancelled.')
    if (error instanceof WeLinkError) throw error
    throw new WeLinkError(
      deadline.aborted
        ? `WeLink did not answer within ${settings.timeoutMs} ms. Ask again, or raise timeoutMs.`
        : `WeLink cannot be reached at ${settings.baseUrl} (${codeOf(error)}). Start WeLink, or correct baseUrl.`,
    )
  }
}

/** A page that does not add up could keep the agent paging for ever. */
function addsUp(page: Page, offset: number, maxItems: number): boolean {
  const { length } = 'items' in page ? page.items : page.dates
  if (length > maxItems || ('items' in page && page.returned !== length)) return false
  return page.has_more ? length > 0 && page.next_offset === offset + length : page.next_offset === undefined
}

/** Asks WeLink for one page, once. Rejects only with a `WeLinkError`. */
export async function fetchPage(settings: Settings, query: Query, signal: AbortSignal): Promise<Page> {
  const schema = v.pipe(v.string(), v.parseJson(), query.action === 'dates' ? datesPage : itemsPage)
  const result = v.safeParse(schema, await post(settings, query, signal), { abortEarly: true })
  if (!result.success || !addsUp(result.output, query.offset, settings.maxItems)) throw new WeLinkError(MALFORMED)

  const page = result.output
  for (const item of 'items' in page ? page.items : []) {
    // WeLink counts code points, and the limit holds even if it does not keep to it.
    const content = Array.from(item.content).slice(0, settings.maxContentChars).join('')
    item.content_truncated ||= content !== item.content
    item.content = content
  }
  return page
}
