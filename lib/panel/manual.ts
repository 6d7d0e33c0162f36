import { join } from 'node:path'
import { Refused } from '../app/refused.ts'
import { readText } from '../store/files.ts'
import type { Language } from '../text/wording/index.ts'

/** It ships beside the bundle's folder. */
const DOCS = join(import.meta.dirname, '..', 'docs')

/** It would do nothing in the panel, whose language is DSH's. */
const LINK_TO_TWIN = /^\[(English|中文)\]\(.*\)$/m

/** A page of the manual, in English if it has no Chinese twin. `page` is a bare name. */
export async function readManual(page: string, language: Language): Promise<string> {
  const twin = language === 'zh' ? await readText(join(DOCS, `${page}.zh.md`)) : undefined
  const text = twin ?? (await readText(join(DOCS, `${page}.md`)))
  if (text === undefined) throw new Refused('no-page')
  return text.replace(LINK_TO_TWIN, '')
}
