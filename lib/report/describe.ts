/** A row in words, for the panel and the command line. It runs in the browser too. */
import type { Delivery } from '../outbox/delivery.ts'
import { adviceFor } from '../replies/advice.ts'
import { WORDING, type Language } from '../text/wording/index.ts'
import type { ReportWording } from '../text/wording/report.ts'
import type { Row } from './row.ts'

/** The rows of each turn as one, such as a photo and its caption. It takes the place of the first of them. */
export function joinTurns(rows: Row[]): Row[] {
  return Array.from(Map.groupBy(rows, ({ lead }) => lead).values()).flatMap((group) => {
    const parts = group.toSorted((one, other) => one.n - other.n)
    const text = parts.flatMap((part) => part.text || []).join(' / ')
    const lead = parts.find((part) => part.id === part.lead) ?? parts[0]
    return lead
      ? { ...lead, text, files: parts.flatMap(({ files }) => files), spoken: parts.some(({ spoken }) => spoken) }
      : []
  })
}

/** What a record is, in a line: what began it, what came with it, and its words. */
export function caption(
  { text, origin, files = [], spoken }: Pick<Row, 'text' | 'origin'> & Partial<Pick<Row, 'files' | 'spoken'>>,
  words: ReportWording,
): string {
  const tags = [
    origin && words.origin[origin],
    spoken && words.file.voice,
    ...files.map(({ kind, name, isMissing }) => {
      const what = kind === 'file' && name ? `${words.file.file} ${name}` : words.file[kind]
      return isMissing ? words.notDownloaded(what) : what
    }),
  ]
  return [...tags.flatMap((tag) => (tag ? `[${tag}]` : [])), text].join(' ').trim() || words.attachment
}

/** Why it failed, and what to do, as the phone is told. */
export function causeOf({ cause, causeDetail = '' }: Row, language: Language): string | undefined {
  return cause && adviceFor({ code: cause, message: causeDetail }, '/retry', WORDING[language])
}

/** The label of an answer that is not known to be whole on the phone, and what it lacks. */
export function describeDelivery(delivery: Delivery, words: ReportWording): { label: string; notes: string[] } {
  const { setAside, waiting, unconfirmed, missingFiles, charactersLeft, filesLeft } = delivery
  const kind = setAside ? 'setAside' : waiting ? 'waiting' : unconfirmed ? 'unconfirmed' : 'missingFiles'
  const notes = [
    charactersLeft > 0 && words.charactersLeft(charactersLeft),
    filesLeft > 0 && words.filesLeft(filesLeft),
    unconfirmed && words.mayBeMissing,
    missingFiles.length > 0 && words.filesNotSent(missingFiles),
  ]
  return { label: words.delivery[kind], notes: notes.filter((note) => note !== false) }
}
