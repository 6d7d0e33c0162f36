// Closed sessions in any number, made by copying the log that DSH itself wrote for one.
import { globSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { zstdCompressSync, zstdDecompressSync } from 'node:zlib'

export const logPath = (home: string, id: string) => globSync(join(home, 'sessions', '*', id, 'session.*'))[0]!

/** A log is a row of Zstandard frames, of which Node decodes one at a time. */
function readLog(path: string) {
  let text = ''
  for (let rest = readFileSync(path); rest.length > 0;) {
    const { buffer, engine } = zstdDecompressSync(rest, { info: true } as object) as any
    text += buffer.toString()
    rest = rest.subarray(engine.bytesWritten)
  }
  return text
}

/** Gives a function that stores a copy of session `id` under another id, with its log's text changed by `edit`. */
export function sessionCopier(home: string, id: string) {
  const path = logPath(home, id)
  const original = readLog(path)
  return (copyId: string, edit: (log: string) => string) => {
    const log = edit(original.replaceAll(id, copyId))
    const headerEnd = log.indexOf('\n') + 1
    const frames = [log.slice(0, headerEnd), log.slice(headerEnd)].map((text) => zstdCompressSync(text))
    const folder = join(dirname(dirname(path)), copyId)
    mkdirSync(folder, { recursive: true })
    writeFileSync(join(folder, basename(path)), Buffer.concat(frames))
  }
}
