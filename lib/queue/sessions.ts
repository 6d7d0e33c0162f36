import type { Entry } from '../journal/entries.ts'
import type { Projection } from '../journal/projection.ts'
import type { BackgroundWork } from '../journal/turn-entries.ts'

const MOST_SESSIONS = 200

interface Saved {
  /** The sessions that have work going on between turns. */
  background: Map<string, { from: string; work: BackgroundWork[] }>
  /** For the latest sessions, the number of the last turn that has a record. */
  lastTurn: Map<string, number>
  /** The session of each record that has been handed over and does not run yet. */
  delivered: Map<string, string>
  /** By sender, the session in which a goal ran last. */
  lastGoal: Map<string, string>
}

/** What the journal knows of DSH's sessions, which tells a start what it has missed. */
export class SessionStates implements Projection<Saved> {
  #state: Saved = { background: new Map(), lastTurn: new Map(), delivered: new Map(), lastGoal: new Map() }

  get background(): ReadonlyMap<string, { from: string; work: BackgroundWork[] }> {
    return this.#state.background
  }

  lastTurn(session: string): number | undefined {
    return this.#state.lastTurn.get(session)
  }

  lastGoal(sender: string): string | undefined {
    return this.#state.lastGoal.get(sender)
  }

  apply(entry: Entry): void {
    const { background, lastTurn, delivered, lastGoal } = this.#state
    if (entry.type === 'background') {
      // A goal counts as having run until the entry that no longer lists it.
      const work = [...entry.work, ...(background.get(entry.session)?.work ?? [])]
      if (work.some(({ kind }) => kind === 'goal')) lastGoal.set(entry.from, entry.session)
      if (entry.work.length > 0) background.set(entry.session, { from: entry.from, work: entry.work })
      else background.delete(entry.session)
    } else if (entry.type === 'agent-turn') {
      lastTurn.delete(entry.session) // Format 1 gave such a turn no number.
    } else if (entry.type === undefined) {
      const session = delivered.get(entry.id)
      if (entry.state === 'delivered') delivered.set(entry.id, entry.session)
      else delivered.delete(entry.id)
      if (session && entry.state === 'running' && entry.turn !== undefined) this.#noteTurn(session, entry.turn)
    }
  }

  save(): Saved {
    return this.#state
  }

  restore(saved: Saved): void {
    this.#state = saved
  }

  #noteTurn(session: string, number: number): void {
    const { lastTurn } = this.#state
    const latest = Math.max(number, lastTurn.get(session) ?? 0)
    lastTurn.delete(session)
    lastTurn.set(session, latest)
    if (lastTurn.size > MOST_SESSIONS) lastTurn.delete(lastTurn.keys().next().value ?? '')
  }
}
