import type { Config } from '../config.ts'
import type { Journal } from '../journal/journal.ts'
import type { PromptEvent } from '../journal/turn-entries.ts'
import type { Item } from '../outbox/item.ts'
import type { Outbox } from '../outbox/outbox.ts'
import { clock } from '../store/clock.ts'
import type { Log } from '../store/log.ts'
import { literal } from '../text/format.ts'
import type { Wording } from '../text/wording/index.ts'
import { cardFor, type CardText } from './cards.ts'
import type { PromptHistory } from './history.ts'
import { ANSWERED_AT_DESKTOP, type Decision, type Prompt, type PromptRegistry } from './registry.ts'

export interface PhonePromptsSetup {
  registry: PromptRegistry
  history: PromptHistory
  journal: Journal
  outbox: Outbox
  log: Log
  config: Pick<Config, 'promptTimeoutMs' | 'bubbleChars'>
  wording: Wording
  isOwner(sender: string): boolean
}

/** A running turn whose prompts go to a phone. */
export interface Relay {
  sender: string
  session: string
  title?: string
  /** A prompt of a desktop turn never lapses because of the bridge. */
  lapses: boolean
  onChange(isOpen: boolean): void
  card?: Card
  hasHadCard?: boolean
  approvesAll?: boolean
}

export interface Card {
  prompt: Prompt
  relay: Relay
  /** When it was put up, which may be long before the phone has it. */
  putAt: number
  /** Aborted when it is taken down. */
  over: AbortController
  lapseTimer?: object
  text?: CardText
  item?: Item
}

const EVENTS: Record<Decision['kind'], PromptEvent> = {
  yes: 'approved',
  no: 'refused',
  choice: 'answered',
  lapsed: 'lapsed',
}

/** Shows the registry's prompts on the phones that follow their turns, one card at a time for each turn. */
export class PhonePrompts {
  readonly #setup: PhonePromptsSetup
  readonly #relays = new Set<Relay>()
  readonly #takenDown = new WeakSet<Prompt>()
  readonly #closing = new AbortController()

  constructor(setup: PhonePromptsSetup) {
    this.#setup = setup
    setup.registry.on('change', this.#onChange)
    setup.journal.on('entry', (entry) => {
      if (entry.type !== 'sent' || !entry.messageId) return
      for (const { item, prompt } of this.cardsOf(entry.to)) {
        if (entry.parts.some(({ key }) => key === item?.key)) prompt.bubbles.add(entry.messageId)
      }
    })
    for (const [to, { kind, isOpen }] of setup.history.windows) {
      if (isOpen) setup.journal.append({ type: 'prompt', to, kind, event: 'interrupted' })
    }
  }

  /** Shows a session's prompts, those already open included, until the returned function is called. */
  relay(relay: Relay): () => void {
    const { relayed } = this.#setup.registry
    this.#relays.add(relay)
    relayed.add(relay.session)
    this.#refresh(relay)
    return () => {
      this.#relays.delete(relay)
      if (![...this.#relays].some(({ session }) => session === relay.session)) relayed.delete(relay.session)
      this.#takeDown(relay, 'withdrawn')
    }
  }

  isOpenIn(session: string): boolean {
    return this.#setup.registry.first(session) !== undefined
  }

  /** Whether a session has an open prompt that has had no card so far. */
  awaitsCard(session: string): boolean {
    const prompt = this.#setup.registry.first(session)
    return prompt !== undefined && !this.#takenDown.has(prompt)
  }

  /** Oldest first. */
  cardsOf(sender: string): Card[] {
    return this.#relaysOf(sender)
      .flatMap(({ card }) => card ?? [])
      .sort((a, b) => a.putAt - b.putAt)
  }

  /** Whether a turn that still runs has shown this person a card. */
  hasAsked(sender: string): boolean {
    return this.#relaysOf(sender).some(({ hasHadCard }) => hasHadCard)
  }

  /** Whether WeChat had confirmed all of a card when a message was written. */
  wasShownBy({ prompt, relay, item }: Card, time: number): boolean {
    const earlier = prompt.shown?.to === relay.sender ? prompt.shown.at : undefined
    return (earlier ?? item?.confirmedAt ?? Infinity) <= time
  }

  /** Whether a card's file has yet to leave. Its code proves only that the text was seen. */
  awaitsDocument({ text, item }: Card): boolean {
    return !item || (text?.document !== undefined && !this.#setup.outbox.hasLeft(item))
  }

  /** Sends a card again if WeChat did not confirm it. Call it when its reader has just written. */
  repeatIfUnconfirmed(card: Card): void {
    if (card.item && this.#setup.outbox.fateOf(card.item) === 'unconfirmed') this.#show(card)
  }

  /** The agent hears of the decision once the message that carries it is durable. */
  respond({ prompt, relay }: Card, decision: Decision): void {
    this.#takeDown(relay, EVENTS[decision.kind])
    prompt.respond({ decision, durable: Promise.resolve().then(() => this.#setup.journal.trySync()) })
  }

  /** Tells a phone that shows this card that it needs no answer any more. */
  reportAnswered({ item, prompt, relay }: Card): void {
    const { outbox, wording } = this.#setup
    // A card from before a reload counts too.
    if (prompt.shown?.to !== relay.sender && !(item && outbox.hasBegun(item))) return
    const text = wording.prompt.answeredAtDesktop(prompt.code)
    outbox.postPassing({ to: relay.sender, kind: 'progress', text }, this.#closing.signal)
  }

  /** The prompts stay open at the desktop, and the next bridge shows them again. */
  close(): void {
    this.#closing.abort()
    this.#setup.registry.off('change', this.#onChange)
  }

  /** It runs inside DSH's own calls, which an error of ours must not break. */
  readonly #onChange = (session: string): void => {
    try {
      for (const relay of this.#relays) if (relay.session === session) this.#refresh(relay)
    } catch (error) {
      this.#setup.log.error('prompt not shown', error)
    }
  }

  #relaysOf(sender: string): Relay[] {
    return [...this.#relays].filter((relay) => relay.sender === sender)
  }

  #refresh(relay: Relay): void {
    const prompt = this.#setup.registry.first(relay.session)
    const old = relay.card
    if (old && old.prompt === prompt) return
    const isAnsweredAtDesktop = old?.prompt.signal.reason === ANSWERED_AT_DESKTOP
    if (isAnsweredAtDesktop) this.reportAnswered(old)
    this.#takeDown(relay, isAnsweredAtDesktop ? 'desktop' : 'withdrawn')
    relay.onChange(prompt !== undefined)
    if (prompt) this.#putUp(relay, prompt)
  }

  #putUp(relay: Relay, prompt: Prompt): void {
    const { config } = this.#setup
    const card: Card = (relay.card = { prompt, relay, putAt: Date.now(), over: new AbortController() })
    if (prompt.request.kind === 'approval') {
      if (!this.#setup.isOwner(relay.sender)) return this.respond(card, { kind: 'no' })
      if (relay.approvesAll) return this.respond(card, { kind: 'yes' })
    }
    relay.hasHadCard = true
    if (relay.lapses) card.lapseTimer = clock.setTimeout(() => this.#lapse(card), config.promptTimeoutMs)
    this.#show(card)
  }

  #show(card: Card): void {
    const { config, journal, log, outbox, wording } = this.#setup
    const { prompt, relay, over } = card
    const { sender: to, session, title } = relay
    const lapsesInMs = relay.lapses ? config.promptTimeoutMs : undefined
    const isOver = (): boolean => over.signal.aborted || this.#closing.signal.aborted
    const show = async (): Promise<void> => {
      card.text ??= await cardFor(prompt, { wording, bubbleChars: config.bubbleChars, title, lapsesInMs })
      const item = (card.item = outbox.postPassing({ to, kind: 'prompt', session, ...card.text }, over.signal))
      await outbox.until(() => isOver() || ['sent', 'unconfirmed', 'failed'].includes(outbox.fateOf(item)))
      if (isOver()) return
      if (outbox.fateOf(item) === 'failed' && relay.lapses) return this.#lapse(card)
      const at = item.confirmedAt
      if (at === undefined) return
      if (prompt.shown?.to !== to) prompt.shown = { to, at }
      journal.append({ type: 'prompt', to, kind: prompt.request.kind, event: 'shown', lapsesInMs })
    }
    show().catch((error: unknown) => log.error('prompt not shown', error))
  }

  #lapse(card: Card): void {
    const {
      outbox,
      wording: { prompt: words },
    } = this.#setup
    const { request, shown } = card.prompt
    const tool = request.kind === 'approval' ? literal(request.tool) : undefined
    const texts = tool
      ? [words.approvalLapsed(tool), words.approvalUndelivered(tool)]
      : [words.questionLapsed, words.questionUndelivered]
    outbox.post({ to: card.relay.sender, kind: 'answer', text: texts[shown ? 0 : 1] ?? '' })
    this.respond(card, { kind: 'lapsed' })
  }

  #takeDown(relay: Relay, event: PromptEvent): void {
    const { card, sender: to } = relay
    if (!card) return
    relay.card = undefined
    this.#takenDown.add(card.prompt)
    clock.clearTimeout(card.lapseTimer)
    card.over.abort()
    if (!this.#closing.signal.aborted)
      this.#setup.journal.append({ type: 'prompt', to, kind: card.prompt.request.kind, event })
  }
}
