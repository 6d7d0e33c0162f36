import type { CheckpointPart } from './checkpoint-part.ts'
import type { Entry } from './entries.ts'

/** State that is built from the journal alone, entry by entry, in the same way at start and while running. */
export interface Projection<Saved = unknown> {
  /** Throws if the entry cannot follow those before it. */
  apply(entry: Entry, day: string): void
  /** Entries are missing at this point. */
  gap?(): void
  /** The oldest day whose file holds something unfinished. */
  oldestDay?(): string | undefined
  /** Retention has removed the files before this day. A checkpoint carries on whatever is not dropped here. */
  expire?(firstKeptDay: string): void
  /** All of its state, for a checkpoint: plain objects, arrays, maps and sets, which may share references. */
  save(): Saved
  /** Bulky state that a checkpoint stores beside what `save` gives. */
  parts?(): CheckpointPart[]
  /** Takes the place of the entries up to a checkpoint. It is called before any `apply`. */
  restore(saved: Saved, parts: CheckpointPart[]): void
}

/** The projections of a journal, by the names that a checkpoint keeps them under. */
export type Projections = Record<string, Projection>
