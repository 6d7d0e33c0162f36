import type { Client } from './client.ts'
import { pause } from './deadline.ts'
import { errorCode, RefusalError } from './errors.ts'
import type { Log } from './health.ts'
import { backoff, type Timings } from './timings.ts'

/** One unbroken stretch of typing to one user. */
interface Spell {
  to: string
  contextToken: string | undefined
  holders: number
  over: AbortController
  ticket?: string
  shown: boolean
}

interface TypingOptions {
  client: Client
  timings: Timings
  log: Log
  /** Cuts off the calls in flight. It outlives `end()`, so that the last "off" can still go out. */
  signal: AbortSignal
}

/** The typing indicator. A user's calls go out one at a time, so "off" cannot overtake "on". */
export class Typing {
  readonly #options: TypingOptions
  readonly #latest = new Map<string, { spell: Spell; done: Promise<void> }>()
  #ended = false

  constructor(options: TypingOptions) {
    this.#options = options
  }

  /** Shows the indicator until every caller has called the function that it got. */
  hold(to: string, contextToken: string | undefined): () => void {
    if (this.#ended) return () => undefined
    const spell = this.#openSpell(to)
    spell.contextToken = contextToken ?? spell.contextToken
    spell.holders++
    let released = false
    return () => {
      if (!released && --spell.holders === 0) spell.over.abort()
      released = true
    }
  }

  async end(): Promise<void> {
    this.#ended = true
    const latest = [...this.#latest.values()]
    for (const { spell } of latest) spell.over.abort()
    await Promise.all(latest.map(({ done }) => done))
  }

  #openSpell(to: string): Spell {
    const previous = this.#latest.get(to)
    if (previous && !previous.spell.over.signal.aborted) return previous.spell
    const spell: Spell = { to, contextToken: undefined, holders: 0, over: new AbortController(), shown: false }
    this.#latest.set(to, { spell, done: Promise.resolve(previous?.done).then(() => this.#run(spell)) })
    return spell
  }

  async #run(spell: Spell): Promise<void> {
    const { typingBeat, longestTypingRetry } = this.#options.timings
    let failures = 0
    while (!spell.over.signal.aborted) {
      failures = (await this.#show(spell, 'on')) ? 0 : failures + 1
      await pause(failures ? backoff(failures, typingBeat, longestTypingRetry) : typingBeat, spell.over.signal)
    }
    if (spell.shown) await this.#show(spell, 'off')
  }

  async #show(spell: Spell, status: 'on' | 'off'): Promise<boolean> {
    const { client, log, signal } = this.#options
    const ticketIsOld = spell.ticket !== undefined
    try {
      spell.ticket ??= await client.getTypingTicket(spell.to, spell.contextToken, signal)
      if (status === 'on' && spell.over.signal.aborted) return true
      spell.shown = true
      await client.sendTyping(spell.to, spell.ticket, status, signal)
      return true
    } catch (error) {
      spell.ticket = undefined
      // Tickets lapse during a long turn, and a lost "off" leaves the phone showing "typing".
      if (ticketIsOld && (error instanceof RefusalError || status === 'off')) return this.#show(spell, status)
      if (!signal.aborted) log('typing-failed', { code: errorCode(error) })
      return false
    }
  }
}
