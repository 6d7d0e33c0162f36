import { isDeepStrictEqual } from 'node:util'
import { assign, cancel, createActor, fromCallback, raise, setup } from 'xstate'
import type { Account } from './account.ts'
import { errorCode } from './errors.ts'
import { fetchCode, fetchStatus, type LoginServer, type QrCode, type Status } from './login-calls.ts'
import { backoff, TIMINGS, type Timings } from './timings.ts'

export type LoginFailure =
  /** Three codes went unused; `blocked` if the last of them ended in too many wrong digits. */
  | 'expired'
  | 'blocked'
  /** Eight minutes passed since the start, or since digits were last asked for. */
  | 'timeout'
  /** No code could be fetched in all that time. */
  | 'network'
  /** WeChat confirmed, but without a bot id or a token. */
  | 'incomplete'
  | 'untrusted-host'

export type LoginResult =
  | { outcome: 'confirmed'; account: Account }
  /** The stored login is this user's current one, and stays. */
  | { outcome: 'already-bound' }
  | { outcome: 'failed'; reason: LoginFailure; code?: string }
  | { outcome: 'cancelled' }

/** What to show. Plain JSON without a secret. */
export interface LoginView {
  /** `scanned` waits for a tap on the phone, `digits` for `submitDigits`, and `verifying` for WeChat's verdict. */
  step: 'requesting' | 'scan' | 'scanned' | 'digits' | 'verifying' | LoginResult['outcome']
  /** What to draw as the QR code. */
  link?: string
  wrongDigits: boolean
  /** Too many wrong digits ended the previous code, and this is a new one. */
  blocked: boolean
  /** The error code, while WeChat cannot be reached. */
  trouble?: string
  reason?: LoginFailure
}

export interface Login {
  readonly view: LoginView
  /** Counts only at the step `digits`. Full-width digits and spaces are fine. */
  submitDigits(digits: string): void
  cancel(): void
  /** Never rejects. */
  result: Promise<LoginResult>
}

export interface LoginOptions {
  baseUrl: string
  knownTokens: string[]
  /** Called after each change, and never before `startLogin` has returned. */
  onChange?(view: LoginView): void
  timings?: Partial<Timings>
}

const MOST_CODES = 3

interface Context {
  server: LoginServer
  step: LoginView['step']
  code?: QrCode
  codesUsed: number
  failedRequests: number
  /** Sent with every poll until WeChat has judged them. */
  digits?: string
  wrongDigits: boolean
  blocked: boolean
  trouble?: string
  result?: LoginResult
}

type Event =
  Status | { type: 'code'; code: QrCode } | { type: 'digits'; digits: string } | { type: 'cancel' | 'timeout' }

/** The one call that is due: for a code if there is none, else for its status. Leaving the state aborts it. */
const call = fromCallback<Event, Context>(({ input: { server, code, digits }, sendBack }) => {
  const controller = new AbortController()
  const answer: Promise<Event> = code
    ? fetchStatus(server, code, digits, controller.signal)
    : fetchCode(server, controller.signal).then((fresh) => ({ type: 'code', code: fresh }))
  answer.then(sendBack, (error: unknown) => sendBack({ type: 'trouble', code: errorCode(error) }))
  return () => controller.abort()
})

const failed = (reason: LoginFailure, code?: string): LoginResult => ({ outcome: 'failed', reason, code })

const machine = setup({
  types: { context: {} as Context, events: {} as Event, input: {} as LoginServer },
  actors: { call },
  delays: {
    pause: ({ context }) => context.server.timings.loginPause,
    retry: ({ context: { failedRequests, server } }) =>
      backoff(failedRequests, server.timings.loginPause, server.timings.longestLoginRetry),
    limit: ({ context }) => context.server.timings.login,
  },
  guards: { lastCode: ({ context }) => context.codesUsed >= MOST_CODES },
  actions: {
    update: assign((_, changes: Partial<Context>) => ({ trouble: undefined, ...changes })),
    end: assign((_, result: LoginResult) => ({ result })),
  },
}).createMachine({
  context: ({ input }) => ({
    server: input,
    step: 'requesting',
    codesUsed: 0,
    failedRequests: 0,
    wrongDigits: false,
    blocked: false,
  }),
  initial: 'requesting',
  always: { guard: ({ context }) => context.result !== undefined, target: '.done' },
  entry: raise({ type: 'timeout' }, { delay: 'limit', id: 'limit' }),
  on: {
    cancel: { actions: { type: 'end', params: { outcome: 'cancelled' } } },
    timeout: {
      actions: {
        type: 'end',
        params: ({ context: { code, trouble } }) => (!code && trouble ? failed('network', trouble) : failed('timeout')),
      },
    },
  },
  states: {
    requesting: {
      entry: assign({ step: 'requesting', code: undefined, digits: undefined, wrongDigits: false }),
      invoke: { src: 'call', input: ({ context }) => context },
      on: {
        code: {
          target: 'polling',
          actions: {
            type: 'update',
            params: ({ context, event: { code } }) => ({
              step: 'scan',
              code,
              codesUsed: context.codesUsed + 1,
              failedRequests: 0,
            }),
          },
        },
        trouble: [
          {
            guard: ({ event }) => event.code === 'UNSAFE_BASE_URL',
            actions: { type: 'end', params: ({ event }) => failed('network', event.code) },
          },
          {
            target: 'beforeRequest',
            actions: assign(({ context, event }) => ({
              trouble: event.code,
              failedRequests: context.failedRequests + 1,
            })),
          },
        ],
      },
    },
    beforeRequest: { after: { retry: 'requesting' } },
    polling: {
      invoke: { src: 'call', input: ({ context }) => context },
      on: {
        wait: { target: 'beforePoll', actions: { type: 'update', params: {} } },
        trouble: {
          target: 'beforePoll',
          // Tencent's client takes a poll that outlasts it for an ordinary wait.
          actions: assign({ trouble: ({ event }) => (event.code === 'TIMEOUT' ? undefined : event.code) }),
        },
        scanned: {
          target: 'beforePoll',
          actions: { type: 'update', params: { step: 'scanned', digits: undefined, blocked: false } },
        },
        redirect: {
          target: 'beforePoll',
          actions: {
            type: 'update',
            params: ({ context: { code, digits }, event: { pollAt } }) => ({
              step: digits ? 'verifying' : 'scanned',
              code: code && { ...code, pollAt },
              blocked: false,
            }),
          },
        },
        'need-digits': {
          target: 'askingForDigits',
          actions: {
            type: 'update',
            params: ({ context }) => ({ step: 'digits', wrongDigits: Boolean(context.digits), blocked: false }),
          },
        },
        expired: [
          { guard: 'lastCode', actions: { type: 'end', params: failed('expired') } },
          { target: 'requesting', actions: { type: 'update', params: { blocked: false } } },
        ],
        blocked: [
          { guard: 'lastCode', actions: { type: 'end', params: failed('blocked') } },
          { target: 'requesting', actions: { type: 'update', params: { blocked: true } } },
        ],
        confirmed: {
          actions: { type: 'end', params: ({ event }) => ({ outcome: 'confirmed', account: event.account }) },
        },
        'already-bound': { actions: { type: 'end', params: { outcome: 'already-bound' } } },
        incomplete: { actions: { type: 'end', params: failed('incomplete') } },
        'untrusted-host': { actions: { type: 'end', params: failed('untrusted-host') } },
      },
    },
    beforePoll: { after: { pause: 'polling' } },
    askingForDigits: {
      // Someone is at the keyboard, so the time starts afresh.
      entry: [cancel('limit'), raise({ type: 'timeout' }, { delay: 'limit', id: 'limit' })],
      on: {
        digits: [
          {
            guard: ({ event }) => /^\d+$/.test(event.digits),
            target: 'polling',
            actions: assign(({ event }) => ({ step: 'verifying', digits: event.digits, wrongDigits: false })),
          },
          // A slip of the keyboard does not spend one of WeChat's few tries.
          { actions: assign({ wrongDigits: true }) },
        ],
      },
    },
    done: { type: 'final' },
  },
})

function viewOf({ step, code, wrongDigits, blocked, trouble, result }: Context): LoginView {
  if (!result) return { step, link: code?.link, wrongDigits, blocked, trouble }
  const failure = result.outcome === 'failed' && { reason: result.reason, trouble: result.code }
  return { step: result.outcome, wrongDigits: false, blocked: false, ...failure }
}

/** Runs the QR login. It stores nothing: the caller replaces the account, and only after `confirmed`. */
export function startLogin(options: LoginOptions): Login {
  const { baseUrl, knownTokens } = options
  const actor = createActor(machine, { input: { baseUrl, knownTokens, timings: { ...TIMINGS, ...options.timings } } })
  const { promise: result, resolve } = Promise.withResolvers<LoginResult>()
  let view = viewOf(actor.getSnapshot().context)

  actor.subscribe(({ context }) => {
    if (context.result) resolve(context.result)
    const next = viewOf(context)
    if (isDeepStrictEqual(next, view)) return
    view = next
    try {
      options.onChange?.(view)
    } catch {
      // Swallows a fault in drawing the view, which xstate would rethrow as an uncaught exception.
    }
  })
  actor.start()

  const send = (event: Event): void => {
    if (actor.getSnapshot().status === 'active') actor.send(event)
  }
  return {
    get view() {
      return view
    },
    submitDigits: (digits) => send({ type: 'digits', digits: digits.normalize('NFKC').replace(/\s/g, '') }),
    cancel: () => send({ type: 'cancel' }),
    result,
  }
}
