import { randomInt } from 'node:crypto'
import { EventEmitter } from 'node:events'

export interface ApprovalRequest {
  kind: 'approval'
  tool: string
  /** All that the tool was called with. */
  args: unknown
  reason?: string
  cwd?: string
}

export interface Question {
  kind: 'question'
  text: string
  options: { label: string; description?: string }[]
  allowsSeveral: boolean
}

export type PromptRequest = ApprovalRequest | Question | { kind: 'plan'; plan: string }

export interface Choice {
  selected: string[]
  custom?: string
}

export type Decision =
  | { kind: 'yes' }
  | { kind: 'no'; remark?: string }
  | ({ kind: 'choice' } & Choice)
  /** Nobody answered in time, or the prompt could not be shown. */
  | { kind: 'lapsed' }

/** A decision from the phone's side. The desktop is cleared at once, and the agent hears of it once it is `durable`. */
export interface Response {
  decision: Decision
  durable?: Promise<unknown>
}

/** Aborts a prompt's signal when the desktop has answered it. */
export const ANSWERED_AT_DESKTOP = Symbol('answered at the desktop')

export interface Prompt {
  readonly session: string
  readonly request: PromptRequest
  /** Three digits on its card. Typing them proves that the card was seen. */
  readonly code: string
  /** Aborted when the desktop answers, or the turn ends. */
  readonly signal: AbortSignal
  /** Since when a phone is known to show it. */
  shown?: { to: string; at: number }
  /** WeChat's ids of the bubbles that have shown it. */
  readonly bubbles: Set<string>
  respond(response: Response): void
}

/** Every open approval, question and plan review, in any session. */
export class PromptRegistry extends EventEmitter<{ change: [session: string] }> {
  /** The sessions whose prompts go to a phone at present. */
  readonly relayed = new Set<string>()
  readonly #open = new Set<Prompt>()
  #latestCode = ''

  /** The oldest of a session's open prompts, which is the one to show. */
  first(session: string): Prompt | undefined {
    return [...this.#open].find((prompt) => prompt.session === session)
  }

  /** Resolves to the phone's response, or to nothing once `signal` is aborted. */
  ask(session: string, request: PromptRequest, signal: AbortSignal): Promise<Response | undefined> {
    if (signal.aborted) return Promise.resolve(undefined)
    return new Promise((resolve) => {
      const close = (response?: Response): void => {
        if (!this.#open.delete(prompt)) return
        signal.removeEventListener('abort', withdraw)
        resolve(response)
        this.emit('change', session)
      }
      const withdraw = (): void => close()
      const prompt: Prompt = { session, request, code: this.#newCode(), signal, bubbles: new Set(), respond: close }
      signal.addEventListener('abort', withdraw)
      this.#open.add(prompt)
      this.emit('change', session)
    })
  }

  #newCode(): string {
    const taken = [this.#latestCode, ...Array.from(this.#open, ({ code }) => code).slice(0, 100)]
    while (taken.includes(this.#latestCode)) this.#latestCode = String(randomInt(100, 1000))
    return this.#latestCode
  }
}

/** One for the process: a prompt stays open through a reload of the plugin. */
export const promptRegistry = new PromptRegistry().setMaxListeners(0)
