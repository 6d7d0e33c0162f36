import { extname, isAbsolute, relative, sep } from 'node:path'
import filenamify from 'filenamify'

/** File systems allow 255 bytes; the rest is left for the suffix that tells two files of one name apart. */
const MAX_NAME_BYTES = 180
const MAX_EXTENSION = 12

/** DSH takes a file of such a name for instructions to the agent, which a forwarded file must not become. */
const INSTRUCTIONS = /^(agents|claude)(\.local)?\.md$/i

const graphemes = new Intl.Segmenter()

function splitName(name: string): [stem: string, extension: string] {
  const extension = /\.tar\.\w{1,4}$/i.exec(name)?.[0] ?? extname(name)
  return extension && extension.length <= MAX_EXTENSION ? [name.slice(0, -extension.length), extension] : [name, '']
}

function clip(text: string, bytes: number): string {
  const { read } = new TextEncoder().encodeInto(text, new Uint8Array(bytes))
  return text.slice(0, graphemes.segment(text).containing(read)?.index)
}

/** An untrusted name as one that Windows, macOS and Linux all accept; undefined if nothing of it is left. */
export function safeName(untrusted: string): string | undefined {
  const name = untrusted.toWellFormed().trim().normalize()
  const [stem, extension] = splitName(name.slice(/^[./\\]*[/\\]/.exec(name)?.[0].length))
  const clipped = clip(stem, MAX_NAME_BYTES - Buffer.byteLength(extension)) + extension
  const safe = filenamify(clipped, { replacement: '_', maxLength: MAX_NAME_BYTES })
  if (INSTRUCTIONS.test(safe)) return withSuffix(safe, 'attached')
  return /[^_. ]/.test(safe) ? safe : undefined
}

/** `报告.pdf` with the suffix `2` is `报告-2.pdf`. */
export function withSuffix(name: string, suffix: string): string {
  const [stem, extension] = splitName(name)
  return `${stem}-${suffix}${extension}`
}

/** Whether `path` is `folder` or lies below it. Both must have their links resolved. */
export function isWithin(folder: string, path: string): boolean {
  const way = relative(folder, path)
  return way.split(sep)[0] !== '..' && !isAbsolute(way)
}
