import type { Endpoint } from './server.ts'

/** One switch for each behaviour on which reports about the real server disagree. All may change mid-test. */
export interface Switches {
  /** Round trip of every call, half each way. */
  latencyMs: number
  /** Calls that never get their headers, or the end of their body. They take no effect. */
  stall: Partial<Record<Endpoint, 'headers' | 'body'>>
  /** Every token gets -14 while this is on. */
  loggedOut: boolean

  /** Each person's bot counts its ids from the same number, so that those of different bots collide. */
  collidingIds: boolean
  /** Whether answers carry a `Date` header. */
  dateHeader: boolean

  longPollMs: number
  /** A gateway ends an idle poll after this long, with HTTP 524. */
  gatewayTimeoutMs: number
  /** A message is handed out once; an old cursor does not bring it back. */
  consumeOnDelivery: boolean
  emptyCursor: 'replay' | 'skip'
  /** Delivers every message a second time. */
  repeat: false | 'same' | 'new' | 'none'
  secondPoller: 'duplicate' | 'steal' | 'forbid'

  /** Sends allowed after a message from the user. */
  quota: number
  quotaPer: 'user' | 'token'
  windowMs: number
  tokenRequired: boolean
  /** The third send within a second starts an hour of refusals, and each attempt in that time adds an hour. */
  burstPenalty: boolean
  /** Every send gets -2. */
  refuseSends: boolean
  /** A longer text is refused. */
  maxChars: number
  /** The phone shows only this much of a text. */
  cutAt: number
  dedupeClientIds: boolean
  refusedIdStaysRefused: boolean
  /** How a send that did reach the phone is answered. */
  sendAnswer: 'id' | 'id-and-ret' | 'empty-object' | 'ret-only' | 'empty-body' | 'drop'
  /** Sends get `{"ret":0}` and show nothing. */
  silentBlock: boolean
  ticketLifeMs: number

  /** Base64 of the key's bytes, or of their hex text. */
  keyForm: 'raw' | 'hex'
  /** Which of `full_url` and `encrypt_query_param` incoming media carry. */
  reference: 'both' | 'url' | 'param' | 'none'
  /** Which of `upload_full_url` and `upload_param` are given. */
  uploadAddress: 'both' | 'url' | 'param'
  uploadRefused: boolean
}

/** Those that can also be set for one person's bot alone. */
export type BotSwitches = Omit<Switches, CdnSwitch | 'dateHeader' | 'collidingIds'>
type CdnSwitch = 'keyForm' | 'reference' | 'uploadAddress' | 'uploadRefused'

export const HOUR_MS = 3_600_000

export function strictDefaults(): Switches {
  return {
    latencyMs: 0,
    stall: {},
    loggedOut: false,
    collidingIds: false,
    dateHeader: true,
    longPollMs: 35_000,
    gatewayTimeoutMs: Infinity,
    consumeOnDelivery: false,
    emptyCursor: 'replay',
    repeat: false,
    secondPoller: 'duplicate',
    quota: 10,
    quotaPer: 'user',
    windowMs: 24 * HOUR_MS,
    tokenRequired: false,
    burstPenalty: false,
    refuseSends: false,
    maxChars: 5000,
    cutAt: Infinity,
    dedupeClientIds: true,
    refusedIdStaysRefused: false,
    sendAnswer: 'id',
    silentBlock: false,
    ticketLifeMs: 24 * HOUR_MS,
    keyForm: 'hex',
    reference: 'both',
    uploadAddress: 'both',
    uploadRefused: false,
  }
}
