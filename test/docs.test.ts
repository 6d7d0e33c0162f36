import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { expect, test } from 'vitest'
import { COMMANDS } from '../lib/commands/table.ts'
import { readConfig } from '../lib/config.ts'

const ROOT = join(import.meta.dirname, '..')
const read = (path: string) => readFileSync(join(ROOT, path), 'utf8')
const PAGES = readdirSync(join(ROOT, 'docs')).flatMap((name) => (name.endsWith('.md') ? `docs/${name}` : []))

/** The cells of the first table under a heading, without its header. */
function table(path: string, heading: string) {
  const [rows] = /(^\|.*\n)+/m.exec(read(path).split(`## ${heading}\n`)[1]!)!
  const cellsOf = (row: string) =>
    row
      .split('|')
      .slice(1, -1)
      .map((cell) => cell.replaceAll('`', '').trim())
  return rows.trim().split('\n').slice(2).map(cellsOf)
}

const linksIn = (path: string) => Array.from(read(path).matchAll(/\]\((?!https?:)([^)]+)\)/g), ([, target]) => target!)

test.each([
  ['commands.md', "The bridge's commands", ['at once', 'in order', 'at once; in order to switch'], ['anyone', 'owner']],
  ['commands.zh.md', '全部命令', ['立即', '排队', '立即；切换时排队'], ['所有人', '机主']],
])('the table of commands in %s is that of the code', (page, heading, when, who) => {
  expect(table(`docs/${page}`, heading).map((cells) => cells.slice(0, 4))).toEqual(
    COMMANDS.map(({ name, aliases, waits, role }) => [
      `/${name}`,
      aliases.map((alias) => `/${alias}`).join(' '),
      when[['never', 'always', 'to-switch'].indexOf(waits)],
      who[['anyone', 'owner'].indexOf(role)],
    ]),
  )
})

test('the table of settings has every key with its default', () => {
  const inWords = { "DSH's": undefined, 'whoever scanned': undefined, none: '', '[]': [] }
  const documented = table('docs/configuration.md', 'Settings').map(([key, standard]) => [
    key,
    standard! in inWords ? inWords[standard!] : standard,
  ])
  const { config } = readConfig({}, '<DSH_HOME>/wechat-queue')
  const shown = (value) => (value === undefined || Array.isArray(value) ? value : String(value).replaceAll('\\', '/'))
  expect(documented).toEqual(Object.entries(config).map(([key, value]) => [key, shown(value)]))
})

test('each README links to every page of the manual, in its language where there is a twin', () => {
  const english = PAGES.filter((page) => !page.endsWith('.zh.md'))
  const twinOf = (page: string) => PAGES.find((other) => other === page.replace('.md', '.zh.md')) ?? page
  expect(linksIn('README.md')).toEqual(expect.arrayContaining(english))
  expect(linksIn('README.zh.md')).toEqual(expect.arrayContaining(english.map(twinOf)))
})

test.each(['README.md', 'README.zh.md', 'NOTES.md', ...PAGES])('the links of %s lead somewhere', (page) => {
  const broken = linksIn(page).filter((link) => {
    const [file, anchor] = link.split('#')
    const path = file ? join(dirname(page), file) : page
    if (!existsSync(join(ROOT, path))) return true
    const headings = anchor ? Array.from(read(path).matchAll(/^#+ (.*)/gm), ([, title]) => title!) : []
    return (
      anchor &&
      !headings.some(
        (title) =>
          title
            .toLowerCase()
            .replace(/[^\p{L}\d_ -]/gu, '')
            .replaceAll(' ', '-') === anchor,
      )
    )
  })
  expect(broken).toEqual([])
})
