/** What "Test the connection" sends. */
import { randomUUID } from 'node:crypto'
import { writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import type { Outgoing, OutgoingFile } from '../journal/outbox-entries.ts'
import type { Letter } from '../outbox/outbox.ts'
import { snapshotFolder } from '../outbox/snapshots.ts'
import { ensureFolder } from '../store/ensure-folder.ts'
import { FOLDER_MODE } from '../store/files.ts'
import type { Language } from '../text/wording/index.ts'
import { CONNECTION_TEST } from '../text/wording/panel-test.ts'

/** A white tick on green, as a PNG. */
const PICTURE =
  'iVBORw0KGgoAAAANSUhEUgAAAKAAAACgAQMAAACxAfVuAAAABlBMVEUHoFD///8D9j9RAAABGElEQVR42u2VMY7CQAxFJ0oROi6wUjjJ5ip7k+RocBOkvUA6UqCY2CgSfL+CZouVxh1PI/vF9gyl1KhR4z/EieAPwSuwhmBLsCN4JNgTHAiOBA1gQ7Al2BE8EuwJDgRHggawIdgS7MzOoGkTaBpprqR5f/k17ZrLCzzvmnPaC9GcSXMhzTtprqRpoFmeud41S1QVzediaDfjiHYzkmk3o6x2MwS1m3FGNEtkE83idVUzNiMN3Q+loXu6NHQvnIbuimnofko1I59qeuWLarrjb9rN7WtueTfNY0r7Znk3h42tsMOqGaKqGaKqGaL5Cm2icIWMrtD48RXqs6aLLvTOzB++SA1o7muvovRsfxP8Inio/4Y1avx9PADvEeOPNfjKPQAAAABJRU5ErkJggg=='

/** Whether it is a part of a test, also of one from before a restart. */
export function isTestSample({ message, text, file }: Outgoing): boolean {
  if (file) return file.source === ''
  return message === undefined && Object.values(CONNECTION_TEST).some(({ sample }) => sample.text === text)
}

/** A formatted text, a picture and a file, in that order. */
export async function connectionTest(folder: string, to: string, language: Language): Promise<Letter> {
  const words = CONNECTION_TEST[language].sample
  await ensureFolder(snapshotFolder(folder), FOLDER_MODE)
  const snapshot = async (name: string, bytes: Buffer): Promise<OutgoingFile> => {
    const path = join(snapshotFolder(folder), randomUUID())
    await writeFile(path, bytes, { mode: 0o600, flush: true })
    return { name, path, source: '', size: bytes.length }
  }
  const files = [
    await snapshot(`${words.name}.png`, Buffer.from(PICTURE, 'base64')),
    await snapshot(`${words.name}.txt`, Buffer.from(words.file)),
  ]
  return { to, kind: 'answer', text: words.text, files }
}
