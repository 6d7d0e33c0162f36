import { KnownIds } from '../journal/known-ids.ts'
import type { Projections } from '../journal/projection.ts'
import { replayJournal } from '../journal/reader.ts'
import { Mailboxes } from '../outbox/mailboxes.ts'
import { Ledger } from '../queue/ledger.ts'
import { PromptHistory } from '../prompts/history.ts'
import { SessionStates } from '../queue/sessions.ts'
import { SentFiles } from '../replies/sent-files.ts'

/** All that is built from the journal. */
export interface JournalState extends Projections {
  ledger: Ledger
  mailboxes: Mailboxes
  knownIds: KnownIds
  sentFiles: SentFiles
  sessions: SessionStates
  promptHistory: PromptHistory
}

export function emptyState(): JournalState {
  return {
    ledger: new Ledger(),
    mailboxes: new Mailboxes(),
    knownIds: new KnownIds(),
    sentFiles: new SentFiles(),
    sessions: new SessionStates(),
    promptHistory: new PromptHistory(),
  }
}

/** The state that a starting bridge would find. Writes nothing. */
export async function readState(
  folder: string,
): Promise<Pick<JournalState, 'ledger' | 'mailboxes'> & { gaps: number }> {
  const state = emptyState()
  const { gaps } = await replayJournal(folder, state)
  return { ...state, gaps: gaps.length }
}
