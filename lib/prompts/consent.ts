/** Which messages answer a prompt. Consent counts only for a card that the phone is known to have shown. */
import type { Outbox } from '../outbox/outbox.ts'
import type { Quote } from '../protocol/inbound.ts'
import { excerpt, literal, plain } from '../text/format.ts'
import { isAll, numberIn } from '../text/slash.ts'
import type { Wording } from '../text/wording/index.ts'
import { readChoice } from './choice.ts'
import type { PromptHistory } from './history.ts'
import type { Card, PhonePrompts } from './phone.ts'

const YES = ['同意', '批准', '允许', 'yes']
const NO = ['拒绝', '不同意', '不批准', '不允许', 'no']
/** Before further words, these refuse. */
const OBJECTIONS = [...NO, '不', '不行', '不要', '别']
/** Too casual to approve with, and dangerous in the queue, where they would read as the answer to a later question. */
const VAGUE =
  /^([好行嗯对是]+[的啊吧呀了滴]?|可以[的啊吧]?|没问题|同意[了吧啊]|确[认定]|执行|继续|不|不[要行用]了?|算了|[yn]|ok(ay)?|sure|yeah|yep|nope|approve|go( ahead)?|👌|👍|\[(ok|强|好的)\])$/u
/** A longer message is none of these, however much of it is spaces and full stops. */
const LONGEST_WORD = 200
/** A card ends with its code, in brackets. */
const CODE_ON_CARD = / (\d{3})[)）][^\n]*$/

export interface Utterance {
  sender: string
  text: string
  writtenAt: number
  spoken: boolean
  quote?: Quote
}

/** Acts on a message, and gives the reply to it, which may be empty. */
export type Reaction = () => string

export interface ConsentSetup {
  prompts: PhonePrompts
  history: PromptHistory
  outbox: Outbox
  wording: Wording
  conversations: { currentId(sender: string): string }
}

export class Consent {
  readonly #setup: ConsentSetup

  constructor(setup: ConsentSetup) {
    this.#setup = setup
  }

  /** What to do about words that answer a prompt, or were meant to. Nothing for an ordinary message. */
  read(said: Utterance): Reaction | undefined {
    const { history, prompts, wording } = this.#setup
    const words = wording.prompt
    const { sender, text, writtenAt } = said
    const word = text.length <= LONGEST_WORD ? plain(text) : ''
    const cards = prompts.cardsOf(sender)
    const [, code, rest = ''] = /^\s*([\d０-９]{3})[\s,，:：]+(\S.*)$/s.exec(text) ?? []
    const coded = cards.find(
      ({ prompt }) => prompt.code === code?.normalize('NFKC') && prompt.request.kind !== 'approval',
    )
    if (coded) return () => this.#answer(coded, { ...said, text: rest })
    const [verdict = '', ...suffixes] = word.split(/\s+|(?<=\D)(?=\d{3}$)/)
    const isVerdict = [...YES, ...NO].includes(verdict) && suffixes.every((each) => isCode(each) || isAll(each))
    const addressed = cards.filter((card) => this.#addresses(said, card))
    const newest = addressed.at(-1)
    const decidable = cards.filter(({ prompt }) => prompt.request.kind !== 'question')

    if (decidable.length > 0 && newest?.prompt.request.kind !== 'question') {
      // "同意？" asks; it does not approve.
      if (isVerdict && /[?？]/.test(text)) return () => words.beClear
      if (isVerdict) return () => this.decide(said, YES.includes(verdict), suffixes.join(' '))
      if (VAGUE.test(word)) return () => words.beClear
      // For a plan, a number is an option and other words are what to change.
      if (decidable.every(({ prompt }) => prompt.request.kind === 'approval')) {
        const [, opening = '', remark] = /^\s*(\S{1,4}?)[\s,，.。!！、;；:：]+(\S.*)$/s.exec(text) ?? []
        if (remark && OBJECTIONS.includes(plain(opening))) return () => this.decide(said, false, remark)
        if (remark && YES.includes(plain(opening))) return () => words.conditional
        if (numberIn(word) !== undefined) return () => words.beClear
      }
    }
    const asking = addressed.findLast(({ prompt }) => prompt.request.kind !== 'approval')
    if (asking) return () => this.#answer(asking, said)

    const isBare = isVerdict || VAGUE.test(word)
    const window = history.windows.get(sender)
    const isLate = window?.isOpen === false && window.from <= writtenAt && writtenAt <= window.until
    if (isLate && (isBare || window.kind !== 'approval'))
      return () => words.tooLate(wording.subject.quoted(literal(excerpt(text))))
    const unseen = cards.find(({ prompt }) => prompt.request.kind !== 'approval')
    if (unseen && (isBare || numberIn(word) !== undefined)) return () => this.#doubt(unseen, words.answerWithCode)
    return isBare && prompts.hasAsked(sender) ? () => words.nonePending : undefined
  }

  /** /yes or /no, with what was typed after it. Gives the reply. */
  decide(said: Utterance, isYes: boolean, argument: string): string {
    const { conversations, prompts, wording } = this.#setup
    const words = wording.prompt
    const tokens = plain(argument).split(/\s+/).filter(Boolean)
    const code = tokens.slice(0, isYes ? 2 : 1).find(isCode)
    const isForAll = isYes && tokens.some(isAll)
    const cards = prompts.cardsOf(said.sender)
    const decidable = cards.filter(({ prompt }) => prompt.request.kind !== 'question')
    const quoted = said.quote && cards.find((each) => this.#addresses(said, each))
    const card = code ? cards.find(({ prompt }) => prompt.code === code) : (quoted ?? decidable[0])
    const remark = code ? argument.replace(/^\s*\S+\s*/, '') : argument

    if (card?.prompt.request.kind === 'question' && remark) return this.#answer(card, { ...said, text: remark })
    if (isYes && tokens.some((token) => token !== code && !isAll(token))) return wording.command.takesNothing('yes')
    // This very message makes the phone follow the desktop's turn, whose card is yet to be put up.
    if (cards.length === 0 && prompts.awaitsCard(conversations.currentId(said.sender))) return words.needsCode
    if (!card) return cards.length === 0 ? words.nonePending : code ? words.wrongCode : words.answerInWords
    if (card.prompt.request.kind === 'question') return words.answerInWords
    if (isYes && said.spoken) return words.notBySpeech
    if (!code && !quoted) {
      if (said.quote) return this.#doubt(card, words.quotesOther)
      if (decidable.length > 1) return words.severalOpen
      if (!this.#addresses(said, card)) return this.#doubt(card, words.needsCode)
    }
    if (isYes && prompts.awaitsDocument(card)) return words.awaitFile

    card.relay.approvesAll ||= isForAll
    prompts.respond(card, isYes ? { kind: 'yes' } : { kind: 'no', remark: remark || undefined })
    if (isYes) return isForAll ? words.approvedAll : words.approved
    return remark ? words.refusedWithWords : words.refused
  }

  /** Whether these words are one of the options of a question that is open. */
  isOption(sender: string, text: string): boolean {
    return this.#setup.prompts.cardsOf(sender).some(({ prompt: { request } }) => {
      const labels = request.kind === 'question' ? request.options.map(({ label }) => label) : []
      return readChoice(text, labels, false).selected.length > 0
    })
  }

  /** Tells someone whose message was queued that it was not the answer. Gives whether a card is open. */
  remind(sender: string): boolean {
    const {
      outbox,
      prompts,
      wording: { prompt: words },
    } = this.#setup
    const card = prompts.cardsOf(sender).at(-1)
    if (!card?.item || !outbox.hasLeft(card.item)) return card !== undefined
    const question = prompts.wasShownBy(card, Date.now()) ? words.answerFirst : words.answerWithCode
    const text = this.#doubt(card, card.prompt.request.kind === 'approval' ? words.decideFirst : question)
    outbox.postPassing({ to: sender, kind: 'progress', text }, card.over.signal)
    return true
  }

  /** Whether a message can be a reply to this card: it quotes the card, or else was written with the card in view. */
  #addresses({ quote, writtenAt }: Utterance, card: Card): boolean {
    const { bubbles, code } = card.prompt
    if (!quote) return this.#setup.prompts.wasShownBy(card, writtenAt)
    return bubbles.has(quote.messageId ?? '') || CODE_ON_CARD.exec(quote.text ?? '')?.[1] === code
  }

  #answer(card: Card, { text, spoken }: Utterance): string {
    const {
      prompts,
      wording: { prompt: words },
    } = this.#setup
    const { request } = card.prompt
    if (request.kind === 'question') {
      const labels = request.options.map(({ label }) => label)
      prompts.respond(card, { kind: 'choice', ...readChoice(text, labels, request.allowsSeveral) })
      return ''
    }
    const { approve, revise } = words.planOptions
    const { selected, custom } = readChoice(text, [approve, revise], false)
    const isYes = (selected[0] === approve || YES.includes(plain(text))) && !/[?？]/.test(text)
    if (isYes && spoken) return words.notBySpeech
    if (isYes && prompts.awaitsDocument(card)) return words.awaitFile
    prompts.respond(
      card,
      isYes ? { kind: 'yes' } : { kind: 'no', remark: selected[0] === revise ? undefined : (custom ?? text) },
    )
    return ''
  }

  #doubt(card: Card, reply: string): string {
    this.#setup.prompts.repeatIfUnconfirmed(card)
    return reply
  }
}

function isCode(token: string): boolean {
  return /^\d{3}$/.test(token)
}
