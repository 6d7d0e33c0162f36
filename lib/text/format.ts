const graphemes = new Intl.Segmenter()

/** The beginning of a text, on one line, with no character broken. */
export function excerpt(text: string, mostCharacters = 20): string {
  return clip(
    text
      .slice(0, mostCharacters * 40)
      .replace(/\s+/g, ' ')
      .trim(),
    mostCharacters,
  )
}

export function clip(text: string, mostCharacters: number): string {
  if (text.length <= mostCharacters) return text
  let count = 0
  for (const { index } of graphemes.segment(text)) {
    if (count++ === mostCharacters) return `${text.slice(0, index)}…`
  }
  return text
}

/** A run of at least `least` backticks that is longer than any in `text`. */
function backticksFor(text: string, least: number): string {
  return '`'.repeat((text.match(/`+/g) ?? []).reduce((length, run) => Math.max(length, run.length + 1), least))
}

/** A code block that nothing in `text` can close. */
export function fenced(text: string): string {
  const fence = backticksFor(text, 3)
  return `${fence}\n${text}\n${fence}`
}

/** Inline code that nothing in `line` can close. */
export function inlineCode(line: string): string {
  const marker = backticksFor(line, 1)
  const padding = /^`|`$/.test(line) ? ' ' : ''
  return marker + padding + line + padding + marker
}

/** A user's words or a path, for use in a sentence: on one line, and as inline code if it could be read as Markdown. */
export function literal(text: string): string {
  const line = text.replace(/[\r\n]+/g, ' ').trim()
  return /[*_~`<[\]\\|]|^(?:[>#=+-]|\d+[.)](?:\s|$))/.test(line) ? inlineCode(line) : line
}

export function numbered(items: string[]): string {
  return items.map((item, index) => `${index + 1}. ${item}`).join('\n')
}

/** The parts that are there, one a line. */
export function lines(...parts: (string | false | undefined)[]): string {
  return parts.filter(Boolean).join('\n')
}

/** A span of time in its largest fitting unit, given the units' names. */
export function span(ms: number, [seconds, minutes, hours, days] = ['s', 'min', 'h', 'days']): string {
  if (ms < 59_500) return `${Math.max(1, Math.round(ms / 1000))} ${seconds}`
  if (ms < 90 * 60_000) return `${Math.round(ms / 60_000)} ${minutes}`
  if (ms < 48 * 3_600_000) return `${Math.round(ms / 360_000) / 10} ${hours}`
  return `${Math.round(ms / 86_400_000)} ${days}`
}

export function byteSize(bytes: number): string {
  if (bytes < 1024) return `${bytes} B`
  return bytes < 1024 ** 2 ? `${Math.round(bytes / 1024)} KB` : `${Math.round((bytes / 1024 ** 2) * 10) / 10} MB`
}

/** What a phone's keyboard adds or changes is taken out: full width, letter case, outer spaces, a final stop. */
export function plain(text: string): string {
  const characters = text
    .normalize('NFKC')
    .replace(/\p{Cf}|\uFE0F/gu, '')
    .trim()
    .toLowerCase()
  let end = characters.length
  while (end > 0 && /[\s.。!?~,、;]/.test(characters.charAt(end - 1))) end--
  return characters.slice(0, end)
}
