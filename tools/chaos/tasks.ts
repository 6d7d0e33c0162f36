// What the people of a chaos run ask for, and the labels by which each request is traced.
import { guestId } from '../../test/support/rig.ts'
import { OWNER } from '../../test/support/wechat/index.ts'

export const GUEST_NAMES = ['first guest', 'second guest']
/** The owner, then the guests. Each has a login of their own. */
export const PEOPLE = [OWNER, ...GUEST_NAMES.map(guestId)]

export type Kind =
  | 'text'
  | 'long'
  | 'file-in'
  | 'file-out'
  /** The agent runs a command. For a guest that must fail. */
  | 'shell'
  /** The model fails the first time that it is asked. */
  | 'model-error'
  | 'approval'
  | 'question'
  /** The user sends /stop while the model thinks. If the turn goes on all the same, it runs a command. */
  | 'stop'
  /** The user sends /steer and a note while the agent works. */
  | 'steer'
  /** The agent starts a background command, and reports its end in a turn of its own. */
  | 'job'

/**
 * How a card is answered. `early-yes` is a /yes that was written before the card and arrives after it, followed by a
 * refusal. With `both`, the phone refuses while the desktop approves.
 */
export const DECISIONS = ['yes', 'yes-by-code', 'no', 'early-yes', 'desktop-yes', 'desktop-no', 'both'] as const

export interface Task {
  /** Names it in the message, the answer, a notice and the side effect. */
  tag: string
  /** The WeChat id of its text. The two numbers below are free for a command and an attachment ahead of it. */
  id: bigint
  kind: Kind
  /** An index into `PEOPLE`. */
  person: number
  /** A command that the user sends just before it. */
  command?: string
  decision?: (typeof DECISIONS)[number]
  /** The user sends /retry if it fails or is stopped. */
  retries?: boolean
  /** How long its background command takes. */
  jobMs?: number
}

const FIRST_ID = 7_400_000_000_000_000_000n

export const EFFECTS_FILE = 'effects.txt'

/** A task, its job, its steered note and the answer to its question share a number. `desk` is typed at the desktop. */
export const LABEL = /(?:task|job|note|choice|desk)\d{5}/g

export const label = (what: string, index: number) => what + String(index).padStart(5, '0')
export const labelsIn = (text: string): string[] => text.match(LABEL) ?? []
export const indexOf = (labelled: string) => Number(labelled.slice(-5))
export const labelOf = (what: 'job' | 'note' | 'choice', { tag }: Task) => label(what, indexOf(tag))

export function taskAt(index: number, kind: Kind, more: Partial<Task> = {}): Task {
  return { tag: label('task', index), id: FIRST_ID + BigInt(index * 3), kind, person: 0, ...more }
}

export const contentOf = ({ tag }: Task) => `${tag} `.repeat(5000)
export const deliverableOf = ({ tag }: Task) => `report-${tag.slice(4)}.txt`
/** An answer is a row of numbered paragraphs, so that one that is missing, doubled or misplaced shows. */
export const paragraphsOf = ({ kind }: Task) => (kind === 'long' ? 24 : 1)
