// Reading what a running DSH may delete at any moment, so that asking first whether it exists would not help.
import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'

function unlessMissing<T>(read: () => T): T | undefined {
  try {
    return read()
  } catch (error: any) {
    if (error.code !== 'ENOENT') throw error
  }
}

export const textAt = (path: string) => unlessMissing(() => readFileSync(path, 'utf8'))

export const namesIn = (folder: string) => unlessMissing(() => readdirSync(folder)) ?? []

/** The paths of the files in a folder and below it. */
export function filesUnder(folder: string): string[] {
  return (unlessMissing(() => readdirSync(folder, { withFileTypes: true })) ?? []).flatMap((entry) => {
    const path = join(folder, entry.name)
    if (entry.isDirectory()) return filesUnder(path)
    return entry.isFile() ? [path] : []
  })
}
