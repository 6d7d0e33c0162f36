import { plain } from './format.ts'

/** A message that has the form of a command. Whether there is such a command is another matter. */
export interface Slash {
  /** In lower case and half width. */
  name: string
  /** As typed. */
  argument: string
}

/** With Chinese punctuation on, the slash key of many keyboards gives `、`. */
const SLASH = /^[\s\p{Cf}]*[/／、][\s\p{Cf}]*([a-zａ-ｚ][\wａ-ｚ０-９-]{0,63}|\p{Script=Han}{1,8})(.*)$/isu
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

/** The whole number that someone typed, if that is all they typed. */
export function numberIn(text: string): number | undefined {
  const digits = plain(text)
  return /^\d{1,6}$/.test(digits) ? Number(digits) : undefined
}

/** The item that a typed number stands for in a list that was shown from 1. */
export function pickByNumber<T>(items: readonly T[] | undefined, text: string): T | undefined {
  return items?.[(numberIn(text) ?? 0) - 1]
}
