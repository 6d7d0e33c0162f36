import { bareInvocationOf, invocationOf, nearestCommand, waitsItsTurn, type Invocation } from '../commands/table.ts'
import type { Consent, Reaction } from '../prompts/consent.ts'
import type { Inbound } from '../protocol/inbound.ts'
import { parseSlash } from '../text/slash.ts'

/** What a message is. Its `kind` is journaled, and `text` is what its record holds. */
export type Intent =
  | { kind: 'text' | 'attachment' | 'slash' | 'steer' | 'command'; text: string }
  | { kind: 'control'; text: string; invocation?: Invocation; reaction?: Reaction }

export interface Situation {
  consent: Pick<Consent, 'read' | 'isOption'>
  /** Whether there is any work for /stop to stop. */
  isBusy(sender: string): boolean
}

/** Decides, once, what a message means. A control with neither invocation nor reaction cannot be read. */
export function classify(message: Inbound, writtenAt: number, situation: Situation): Intent {
  const { from: sender, text, attachments, quote, spoken } = message
  const { consent } = situation
  const hasWords = text.trim() !== ''
  if (attachments.length > 0) return { kind: hasWords ? 'text' : 'attachment', text }
  if (!hasWords) return { kind: quote ? 'text' : 'control', text }

  const bare = bareInvocationOf(text)
  const isMeant = bare && (bare.command.name !== 'stop' || situation.isBusy(sender)) && !consent.isOption(sender, text)
  const invocation = isMeant ? bare : invocationOf(text)
  if (invocation?.command.name === 'steer' && invocation.argument) return { kind: 'steer', text: invocation.argument }
  if (invocation) return waitsItsTurn(invocation) ? { kind: 'command', text } : { kind: 'control', text, invocation }

  const slash = parseSlash(text)
  // `/photos` may well answer "Which folder?", but a mistyped /stop must not.
  const isMistypedStop = slash && ['stop', '停止'].includes(nearestCommand(slash.name) ?? '')
  const reaction = isMistypedStop ? undefined : consent.read({ sender, text, writtenAt, spoken, quote })
  if (reaction) return { kind: 'control', text, reaction }
  return { kind: slash ? 'slash' : 'text', text }
}
