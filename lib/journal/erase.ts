/** Takes people out of the journal's files. No journal may be open on the folder meanwhile. */
import { readdir } from 'node:fs/promises'
import { join } from 'node:path'
import { findLinesBackward, rewriteLines } from '../store/file-lines.ts'
import { dayPath, listDays, removeFile } from '../store/files.ts'
import { CHECKPOINT_NAME } from './checkpoint.ts'
import { isArrival, isMessageEntry, type Entry } from './entries.ts'
import { JOURNAL_FILES, parseLine, REPLACED_FILES, RESTORING_FILES } from './format.ts'
import { digestsOf } from './known-ids.ts'
import type { Arrival } from './message-entries.ts'

/**
 * Each of their entries gives way to one that keeps its number, so no gap opens. `removeFiles` is first given the paths
 * of their attachments, which are known from the journal alone. If this is cut off, it can be run again.
 */
export async function eraseFromJournal(
  folder: string,
  people: ReadonlySet<string>,
  removeFiles: (paths: string[]) => Promise<void>,
): Promise<void> {
  const paths = await pathsIn(folder)
  const messages = new Set<string>()
  for await (const { id, from } of arrivalsIn(paths)) if (people.has(from)) messages.add(id)
  const attachments: string[] = []
  for await (const entry of entriesWith(paths, '"extras"')) {
    if (entry.type !== undefined || entry.state !== 'queued' || !messages.has(entry.id)) continue
    const { files = [], recordings = [], quote } = entry.extras ?? {}
    // A quoted file may be one that the agent made, so it counts only if it was downloaded, and so has a `ref`.
    const saved = [...files, ...recordings, ...(quote?.files ?? []).filter(({ ref }) => ref)]
    attachments.push(...saved.flatMap(({ path }) => path ?? []))
  }
  await removeFiles(attachments)

  for (const name of await readdir(folder)) if (name.startsWith(CHECKPOINT_NAME)) await removeFile(join(folder, name))
  // Newest first, as only a message's first entry says whose the later ones are.
  for (const path of paths.reverse()) {
    await rewriteLines(path, (line) => {
      const entry = parseLine(line, path)
      if (!entry) return [...people, ...messages].some((id) => line.includes(JSON.stringify(id))) ? damaged(line) : line
      const kept = without(entry, people, messages)
      return kept === entry ? line : `${JSON.stringify(kept)}\n`
    })
  }
}

/** Everyone of whom the journal holds a message. */
export async function sendersIn(folder: string): Promise<Set<string>> {
  const senders = new Set<string>()
  for await (const { from } of arrivalsIn(await pathsIn(folder))) senders.add(from)
  return senders
}

async function pathsIn(folder: string): Promise<string[]> {
  const paths: string[] = []
  for (const files of [JOURNAL_FILES, REPLACED_FILES, RESTORING_FILES]) {
    for (const day of await listDays(folder, files)) paths.push(dayPath(folder, files, day))
  }
  return paths
}

async function* arrivalsIn(paths: string[]): AsyncGenerator<Arrival> {
  for await (const entry of entriesWith(paths, '"received"')) {
    if (isArrival(entry)) yield entry
  }
}

async function* entriesWith(paths: string[], needle: string): AsyncGenerator<Entry> {
  for (const path of paths) {
    for await (const line of findLinesBackward(path, (bytes) => bytes.includes(needle))) {
      const entry = parseLine(line, path)
      if (entry) yield entry
    }
  }
}

/** The entry itself if none of it is theirs. */
function without(entry: Entry, people: ReadonlySet<string>, messages: Set<string>): Entry {
  const { v, n, at, more } = entry
  const person = 'to' in entry ? entry.to : 'from' in entry ? entry.from : ''
  const others = entry.out?.filter(({ to }) => !people.has(to))
  const out = others?.length ? others : undefined
  if (!people.has(person) && !(isMessageEntry(entry) && messages.has(entry.id))) {
    return others?.length === entry.out?.length ? entry : { ...entry, out }
  }
  const digests = isArrival(entry) ? digestsOf(entry) : undefined
  return { v, n, at, type: 'erased', digests, out, more }
}

/** A damaged line stays one, torn or whole, so that it is reported or cut off as before. */
function damaged(line: string): string {
  return line.endsWith('\n') ? 'erased\n' : 'erased'
}
