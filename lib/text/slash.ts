import { plain } from './format.ts'

/** A message that has the form of a command. Whether there is such a command is another matter. */
export interface Slash {
  /** In lower case and half width. */
  name: string
  /** As typed. */
  argument: string
}

/** With Chinese punctuation on, the slash key of many keyboards gives `、`. */
const OPENING = String.raw`^[\s\p{Cf}]*[/／、][\s\p{Cf}]*`
const SLASH = new RegExp(String.raw`${OPENING}([a-zａ-ｚ][\wａ-ｚ０-９-]{0,63}|\p{Script=Han}{1,8})(.*)$`, 'isu')
/** Punctuation that is an argument, as in `/cwd ~`. */
const FOLDER_SIGN = /^\s+([~～]|\.\.)\s*$/

export function parseSlash(text: string): Slash | undefined {
  const [, name, rest = ''] = SLASH.exec(text) ?? []
  if (!name) return undefined
  if (rest.length <= 200 && plain(rest) === '' && !FOLDER_SIGN.test(rest)) return { name: plain(name), argument: '' }
  // More of a path or of a file name, as in `/Users/me` or `/help.txt`.
  if (/^([/\\／]|\.\S)/.test(rest)) return undefined
  return { name: plain(name), argument: rest.replace(/^[:：,，。]/, '').trim() }
}

/** Puts a space after any of these command names: Chinese is typed without one, as in `/插话用pnpm`. */
export function spacingAfter(chineseNames: string[]): (text: string) => string {
  const longestFirst = chineseNames.toSorted((a, b) => b.length - a.length)
  const glued = new RegExp(`${OPENING}(${longestFirst.join('|')})(?=\\p{L})`, 'u')
  return (text) => text.replace(glued, '$& ')
}

export function isAll(argument: string): boolean {
  return ['all', '全部', '所有'].includes(plain(argument))
}

/** The whole number that someone typed, if that is all they typed. */
export function numberIn(text: string): number | undefined {
  const digits = plain(text)
  return /^\d{1,6}$/.test(digits) ? Number(digits) : undefined
}

/** The item that a typed number stands for in a list that was shown from 1. */
export function pickByNumber<T>(items: readonly T[] | undefined, text: string): T | undefined {
  return items?.[(numberIn(text) ?? 0) - 1]
}
