/** What the journal keeps about turns besides their records. These fields are a stored format: see docs/journal.md. */
import type { Outcome } from './message-entries.ts'

/** Work that goes on in a conversation between turns, and that a restart of DSH ends. */
export interface BackgroundWork {
  kind: 'job' | 'subagent' | 'goal'
  id: string
  label: string
}

export type PromptKind = 'approval' | 'question' | 'plan'

/** `shown` opens the time in which an answer can be written, and any other closes it. */
export type PromptEvent =
  'shown' | 'approved' | 'refused' | 'answered' | 'desktop' | 'lapsed' | 'withdrawn' | 'interrupted'

export type TurnChange =
  /** All the background work that a conversation has from now on. */
  | { type: 'background'; from: string; session: string; work: BackgroundWork[] }
  /** The bridge was off, asleep or logged out for `ms` while records were open. With 0, it is a sign of life. */
  | { type: 'downtime'; ms: number }
  | { type: 'prompt'; to: string; kind: PromptKind; event: PromptEvent; lapsesInMs?: number }
  /** Only in format 1: the end of a turn that the agent began by itself. */
  | { type: 'agent-turn'; session: string; outcome: Outcome }
