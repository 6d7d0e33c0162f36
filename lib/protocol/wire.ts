import { randomInt } from 'node:crypto'
import * as v from 'valibot'
import { withDeadline } from './deadline.ts'
import { RefusalError, TransportError } from './errors.ts'
import { integer, text } from './fields.ts'
import { urlUnder } from './origins.ts'

/** The release of Tencent's client whose requests ours match. The server reads it, and may refuse old ones. */
export const CLIENT_VERSION = [2, 4, 9] as const

const APP_HEADERS = {
  'iLink-App-Id': 'bot',
  'iLink-App-ClientVersion': String(CLIENT_VERSION.reduce<number>((packed, part) => packed * 256 + part, 0)),
}

const ID_FIELDS = new Set(['message_id', 'msg_id', 'svr_id'])

const Outcome = v.object({ ret: integer, errcode: integer, errmsg: text })

export interface ApiRequest {
  baseUrl: string
  endpoint: string
  query?: Record<string, string>
  /** Without one the request is a GET. */
  body?: object
  token?: string
  /** Covers the headers and the body of the answer. */
  timeoutMs: number
  signal: AbortSignal
}

export interface Answer<Body> {
  body: Body
  /** The `Date` header, which has whole seconds only. */
  date: number | undefined
}

/** One iLink call. Rejects with a `RefusalError` if WeChat said no; after any other error the outcome is unknown. */
export function request<Body>(call: ApiRequest, schema: v.GenericSchema<unknown, Body>): Promise<Answer<Body>> {
  return withDeadline(call.timeoutMs, call.signal, async (signal) => {
    const response = await fetch(urlUnder(call.baseUrl, `ilink/bot/${call.endpoint}`, call.query), {
      ...(call.body
        ? { method: 'POST', headers: postHeaders(call.token), body: JSON.stringify(call.body) }
        : { headers: APP_HEADERS }),
      // With 'error', Node 22 can lose the signal to the garbage collector while it reads the body.
      redirect: 'manual',
      signal,
    })
    const payload = await response.text()
    if (!response.ok) throw new TransportError(httpCode(response.status, payload))
    return { body: readBody(payload, schema), date: Date.parse(response.headers.get('date') ?? '') || undefined }
  })
}

/** WeChat's own 403 would be empty or JSON. One with a page to read is a proxy's or a firewall's. */
function httpCode(status: number, payload: string): string {
  return status === 403 && /^\s*[^\s{]/.test(payload) ? 'PROXY_403' : `HTTP_${status}`
}

/** Content-Length is left to `fetch`: some versions refuse a request that sets it. */
function postHeaders(token: string | undefined): Record<string, string> {
  return {
    ...APP_HEADERS,
    'Content-Type': 'application/json',
    AuthorizationType: 'ilink_bot_token',
    'X-WECHAT-UIN': btoa(String(randomInt(2 ** 32))),
    ...(token && { Authorization: `Bearer ${token}` }),
  }
}

function readBody<Body>(payload: string, schema: v.GenericSchema<unknown, Body>): Body {
  const json = parseJson(payload)
  const outcome = v.safeParse(Outcome, json)
  if (!outcome.success || Array.isArray(json)) throw new TransportError('BAD_RESPONSE')
  const { ret = 0, errcode = 0, errmsg } = outcome.output
  if (ret || errcode) throw new RefusalError([ret, errcode].filter(Boolean), errmsg)
  const body = v.safeParse(schema, json)
  if (!body.success) throw new TransportError('BAD_RESPONSE')
  return body.output
}

/** Ids are bare 64-bit numbers, which a float would round, so they are taken from the source text. */
function parseJson(payload: string): unknown {
  try {
    return JSON.parse(payload, (key, value: unknown, context?: { source: string }) =>
      typeof value === 'number' && ID_FIELDS.has(key) ? context?.source : value,
    )
  } catch {
    // Swallows the parser's message, which quotes the payload.
    throw new TransportError(payload ? 'NOT_JSON' : 'EMPTY_RESPONSE')
  }
}
