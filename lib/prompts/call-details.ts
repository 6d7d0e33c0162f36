/** All that a tool call would do, as text for the person who approves it. */
import { stat } from 'node:fs/promises'
import { resolve } from 'node:path'
import { structuredPatch } from 'diff'
import * as v from 'valibot'
import { readText } from '../store/files.ts'
import { lines } from '../text/format.ts'

const LARGEST_COMPARED_BYTES = 1024 * 1024
/** A comparison blocks DSH, so a hard one is given up and the whole new text shown. */
const COMPARING_MS = 40

/** These say nothing about what the call does, or are shown elsewhere on the card. */
const UNSHOWN = ['description', 'justification', 'sandbox_permissions', 'timeoutMs', 'timeout_ms']
/** The command, program, patch or path, which needs no label. */
const SUBJECTS = ['command', 'code', 'input', 'file_path', 'path']
const BEFORE = ['old_string', 'old_str']
const AFTER = ['new_string', 'new_str', 'content', 'file_text']

export async function detailsOf(args: unknown, cwd = ''): Promise<string> {
  if (!v.is(v.record(v.string(), v.unknown()), args)) return visible(typeof args === 'string' ? args : '')
  const texts = Object.entries(args).filter((entry): entry is [string, string] => typeof entry[1] === 'string')
  const find = (keys: string[]): [string, string] | undefined => texts.find(([key]) => keys.includes(key))
  const subjects = SUBJECTS.map((key) => find([key])).filter((entry) => entry !== undefined)
  const path = find(['file_path', 'path'])?.[1]
  const [before, after] = path === undefined ? [] : [find(BEFORE), find(AFTER)]
  const shown = [...UNSHOWN, ...[...subjects, before, after].map((entry) => entry?.[0])]
  const others = Object.entries(args).filter(([key]) => !shown.includes(key))
  const replacesFile = path !== undefined && !before && (after?.[0] === 'content' || after?.[0] === 'file_text')
  const old = replacesFile ? await existingText(resolve(cwd, path)) : before?.[1]
  return visible(
    lines(
      ...others.map(([key, value]) => `# ${key}: ${JSON.stringify(value)}`),
      ...subjects.map(([, text]) => text),
      (before ?? after) && diffOf(old ?? '', after?.[1] ?? ''),
    ),
  )
}

/** Control and direction characters could hide or reorder what is approved, so they are spelt out. */
export function visible(text: string): string {
  return text.replace(/[^\P{Cc}\n\t]|[\p{Cf}\p{Cs}\p{Zl}\p{Zp}]/gu, (character) => {
    return `⟨U+${(character.codePointAt(0) ?? 0).toString(16).toUpperCase().padStart(4, '0')}⟩`
  })
}

function diffOf(before: string, after: string): string {
  const patch = before
    ? structuredPatch('', '', before, after, '', '', { context: 1, timeout: COMPARING_MS })
    : undefined
  const marked = (mark: string, text: string): string =>
    text && mark + text.replace(/\n$/, '').replaceAll('\n', `\n${mark}`)
  if (!patch?.hunks.length) return lines(!patch && marked('-', before), marked(patch ? ' ' : '+', after))
  return patch.hunks.map((hunk) => hunk.lines.filter((line) => !line.startsWith('\\')).join('\n')).join('\n@@\n')
}

async function existingText(path: string): Promise<string | undefined> {
  try {
    const stats = await stat(path)
    return stats.isFile() && stats.size <= LARGEST_COMPARED_BYTES ? await readText(path) : `(${stats.size} bytes)`
  } catch {
    return undefined // A new file, as far as can be told.
  }
}
