import { assign, cancel, fromCallback, fromPromise, raise, setup } from 'xstate'
import type { Reply } from '../journal/entries.ts'
import type { Outcome, TimeoutStage } from '../journal/message-entries.ts'
import type { MessageRecord } from '../journal/records.ts'
import type { FinalResult, TurnHandle, TurnResult } from '../dsh/types.ts'

/** How long a cancelled turn has to stop before its conversation is given up. */
const CANCEL_GRACE_MS = 15_000
/** An agent that is disposed usually means that DSH is quitting, and then this plugin is next. */
const SHUTDOWN_PAUSE_MS = 1000

export interface TurnLimits {
  deliverTimeoutMs: number
  turnTimeoutMs: number
  turnMaxMs: number
  progressNoticeMs: number
  busyNoticeMs: number
}

/** How a turn's records end. Without a `reply`, the usual notice for the outcome is sent. */
export interface Conclusion {
  outcome: Outcome
  reply?: Reply
}

/** What opening a turn has found is to be done. */
export type Plan =
  | { kind: 'start'; start(): TurnHandle }
  | { kind: 'conclude'; result: FinalResult }
  | { kind: 'finish'; conclusion: Conclusion }

export type TurnEvent =
  | { type: 'stop'; conclusion: Conclusion }
  | { type: 'join'; records: MessageRecord[] }
  | { type: 'claim'; number: number | undefined }
  | { type: 'life' }
  | { type: 'prompt' }
  | { type: 'answered' }
  | { type: 'progress' }
  | { type: 'end'; result: TurnResult }
  /** The bridge lets go, journals nothing, and leaves DSH's turn running. */
  | { type: 'release' }

/** All that the machine does to the world. */
export interface TurnEffects {
  open(signal: AbortSignal): Promise<Plan>
  handOver(start: () => TurnHandle): void
  /** Reports the claim, signs of life and the end. Gives the function that stops it. */
  follow(send: (event: TurnEvent) => void): () => void
  claim(number: number | undefined): void
  /** Shows the turn's prompts and "typing" on the phone. Gives the function that stops it. */
  attend(send: (event: TurnEvent) => void): () => void
  join(records: MessageRecord[]): void
  isWaitingAtDesktop(): boolean
  tellProgress(): void
  tellDesktopBusy(): void
  conclude(result: FinalResult, signal: AbortSignal): Promise<Conclusion>
  finish(conclusion: Conclusion): void
  fail(error: unknown): void
  /** Resolves when DSH's turn has stopped, to whether its conversation is fit for the next. */
  cancel(hasTimedOut: boolean): Promise<boolean>
  abandon(): Promise<void>
  release(): void
}

interface Input {
  effects: TurnEffects
  limits: TurnLimits
}

interface Context extends Input {
  progressNotices: number
  /** Opening the conversation, or waiting for it to take the message, met nothing but silence. */
  isStalled: boolean
  result?: FinalResult
}

const withEffects = ({ context }: { context: Context }): TurnEffects => context.effects
const timeout = (stage: TimeoutStage) =>
  ({
    target: '#turn.cancelling',
    actions: { type: 'finish', params: { outcome: { state: 'timeout', stage } } },
  }) as const

/** The life of a turn, whoever began it. Its delayed transitions are the layered timeouts. */
export const turnMachine = setup({
  types: { context: {} as Context, events: {} as TurnEvent, input: {} as Input },
  actors: {
    open: fromPromise<Plan, TurnEffects>(({ input, signal }) => input.open(signal)),
    follow: fromCallback<TurnEvent, TurnEffects>(({ input, sendBack }) => input.follow(sendBack)),
    attend: fromCallback<TurnEvent, TurnEffects>(({ input, sendBack }) => input.attend(sendBack)),
    conclude: fromPromise<Conclusion, Context>(({ input: { effects, result }, signal }) =>
      effects.conclude(result ?? { kind: 'cancelled' }, signal),
    ),
    cancel: fromPromise<boolean, Context>(({ input }) => input.effects.cancel(input.isStalled)),
    abandon: fromPromise<unknown, TurnEffects>(({ input }) => input.abandon()),
  },
  actions: {
    finish: ({ context }, conclusion: Conclusion) => context.effects.finish(conclusion),
    markStalled: assign({ isStalled: true }),
    awaitProgress: raise({ type: 'progress' }, { id: 'progress', delay: 'progressNoticeMs' }),
  },
  delays: {
    deliverTimeoutMs: ({ context }) => context.limits.deliverTimeoutMs,
    turnTimeoutMs: ({ context }) => context.limits.turnTimeoutMs,
    turnMaxMs: ({ context }) => context.limits.turnMaxMs,
    busyNoticeMs: ({ context }) => context.limits.busyNoticeMs || Infinity,
    // Each interval is twice the one before: with the default, notices come after 5, 15 and 35 minutes.
    progressNoticeMs: ({ context }) => (context.limits.progressNoticeMs || Infinity) * 2 ** context.progressNotices,
    cancelGrace: CANCEL_GRACE_MS,
    shutdownPause: SHUTDOWN_PAUSE_MS,
  },
}).createMachine({
  id: 'turn',
  context: ({ input }) => ({ ...input, progressNotices: 0, isStalled: false }),
  initial: 'active',
  on: { release: { target: '.done', actions: ({ context }) => context.effects.release() } },
  states: {
    active: {
      initial: 'opening',
      on: { stop: { target: 'cancelling', actions: { type: 'finish', params: ({ event }) => event.conclusion } } },
      states: {
        opening: {
          invoke: {
            src: 'open',
            input: withEffects,
            onDone: [
              {
                guard: ({ event }) => event.output.kind === 'start',
                target: 'handedOver',
                actions: ({ context, event: { output } }) =>
                  output.kind === 'start' && context.effects.handOver(() => output.start()),
              },
              {
                guard: ({ event }) => event.output.kind === 'conclude',
                target: 'concluding',
                actions: assign(({ event: { output } }) =>
                  output.kind === 'conclude' ? { result: output.result } : {},
                ),
              },
              {
                target: '#turn.done',
                actions: ({ context, event: { output } }) =>
                  output.kind === 'finish' && context.effects.finish(output.conclusion),
              },
            ],
            onError: { target: '#turn.done', actions: ({ context, event }) => context.effects.fail(event.error) },
          },
          after: { deliverTimeoutMs: { ...timeout('deliver'), actions: ['markStalled', timeout('deliver').actions] } },
        },
        handedOver: {
          initial: 'delivering',
          invoke: { src: 'follow', input: withEffects },
          on: {
            end: [
              { guard: ({ event }) => event.result.kind === 'interrupted', target: 'interrupted' },
              {
                target: 'concluding',
                actions: assign(({ event: { result } }) => (result.kind === 'interrupted' ? {} : { result })),
              },
            ],
          },
          states: {
            delivering: {
              initial: 'unclaimed',
              on: {
                claim: { target: 'running', actions: ({ context, event }) => context.effects.claim(event.number) },
              },
              after: {
                busyNoticeMs: { actions: ({ context }) => context.effects.tellDesktopBusy() },
                turnMaxMs: timeout('deliver'),
              },
              states: {
                unclaimed: {
                  on: { life: { target: 'unclaimed', reenter: true } },
                  after: {
                    deliverTimeoutMs: [
                      {
                        guard: ({ context }) => context.effects.isWaitingAtDesktop(),
                        target: 'unclaimed',
                        reenter: true,
                      },
                      { ...timeout('deliver'), actions: ['markStalled', timeout('deliver').actions] },
                    ],
                  },
                },
              },
            },
            running: {
              initial: 'working',
              invoke: { src: 'attend', input: withEffects },
              entry: 'awaitProgress',
              exit: cancel('progress'),
              on: {
                join: { actions: ({ context, event }) => context.effects.join(event.records) },
                progress: {
                  actions: [
                    ({ context }) => context.effects.tellProgress(),
                    assign(({ context }) => ({ progressNotices: context.progressNotices + 1 })),
                    'awaitProgress',
                  ],
                },
              },
              after: { turnMaxMs: timeout('turn-max') },
              states: {
                working: {
                  on: { life: { target: 'working', reenter: true }, prompt: 'waitingForPerson' },
                  after: { turnTimeoutMs: timeout('turn') },
                },
                waitingForPerson: { on: { answered: 'working', progress: { actions: 'awaitProgress' } } },
              },
            },
          },
        },
        interrupted: { after: { shutdownPause: 'opening' } },
        concluding: {
          invoke: {
            src: 'conclude',
            input: ({ context }) => context,
            onDone: { target: '#turn.done', actions: { type: 'finish', params: ({ event }) => event.output } },
            onError: { target: '#turn.done', actions: ({ context, event }) => context.effects.fail(event.error) },
          },
        },
      },
    },
    cancelling: {
      invoke: {
        src: 'cancel',
        input: ({ context }) => context,
        onDone: [{ guard: ({ event }) => event.output, target: 'done' }, { target: 'abandoning' }],
        onError: { target: 'done', actions: ({ context, event }) => context.effects.fail(event.error) },
      },
      after: { cancelGrace: 'abandoning' },
    },
    abandoning: {
      invoke: {
        src: 'abandon',
        input: withEffects,
        onDone: 'done',
        onError: { target: 'done', actions: ({ context, event }) => context.effects.fail(event.error) },
      },
    },
    done: { type: 'final' },
  },
})
