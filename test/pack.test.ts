import { appendFileSync, cpSync, readFileSync, symlinkSync } from 'node:fs'
import { createRequire } from 'node:module'
import { join, matchesGlob, relative, sep } from 'node:path'
import { gunzipSync } from 'node:zlib'
import { buildSync } from 'esbuild'
import { unzipSync } from 'fflate'
import { parseTar } from 'nanotar'
import { afterAll, beforeAll, expect, test } from 'vitest'
import source from '../package.json' with { type: 'json' }
import { remove, tempDir, templateAt } from './support/home.ts'
import { ROOT, runNode } from './support/host.ts'

const dir = tempDir()
const east = templateAt(join(dir, 'east'))
const west = templateAt(join(dir, 'west'))
const pack = (args: string[], env = {}) =>
  runNode([join(ROOT, 'pack.mjs'), ...args], { cwd: dir, env: { ...process.env, ...env } })

let zipped: Record<string, Uint8Array>
let paths: string[]
const text = (path: string) => Buffer.from(zipped[`${source.name}/${path}`]!).toString()

beforeAll(async () => {
  await pack(['--out', east.dir], { TZ: 'Asia/Shanghai' })
  zipped = unzipSync(readFileSync(east.zip))
  paths = Object.keys(zipped).map((name) => name.slice(source.name.length + 1))
}, 60_000)
afterAll(() => remove(dir))

test('the archives are the same bytes at another time and in another time zone', async () => {
  await pack(['--out', west.dir], { TZ: 'America/Los_Angeles' })
  expect(readFileSync(west.zip).equals(readFileSync(east.zip))).toBe(true)
  expect(readFileSync(west.tgz).equals(readFileSync(east.tgz))).toBe(true)
})

test('the plugin and its command line have one build id, which any change of the sources changes', async () => {
  const idOf = (bundle: string) => /BUILD = true \? "(\w{16})"/.exec(bundle)![1]
  const changed = join(dir, 'changed')
  for (const name of ['lib', 'package.json', 'pack.mjs'])
    cpSync(join(ROOT, name), join(changed, name), { recursive: true })
  symlinkSync(join(ROOT, 'node_modules'), join(changed, 'node_modules'), 'junction')
  appendFileSync(join(changed, 'lib/report/state.ts'), '\n')
  await runNode([join(changed, 'pack.mjs'), '--build'], { cwd: changed })
  expect(idOf(text('dist/cli.js'))).toBe(idOf(text('dist/index.js')))
  expect(idOf(readFileSync(join(changed, 'dist/index.js'), 'utf8'))).not.toBe(idOf(text('dist/index.js')))
})

test('the zip and the tarball hold what --list prints, each under one folder', async () => {
  const listed = (await pack(['--list'])).trim().split('\n')
  expect(Object.keys(zipped)).toEqual(listed.map((path) => `${source.name}/${path}`))
  const tarred = parseTar(new Uint8Array(gunzipSync(readFileSync(east.tgz))))
  expect(tarred.map(({ name }) => name)).toEqual(listed.map((path) => `package/${path}`))
  expect(tarred.map((file) => file.text)).toEqual(listed.map(text))
})

test('the shipped manifest asks for no install step, and all that it names is shipped', () => {
  const manifest = JSON.parse(text('package.json'))
  expect(Object.keys(manifest).filter((key) => /^scripts$|^(dev|optional)?dependencies$/i.test(key))).toEqual([])
  const { icon, dsh, exports, bin = {} } = manifest
  for (const named of [icon, dsh.bundle.patch, ...Object.values(exports), ...Object.values(bin), 'LICENSE']) {
    expect(
      paths.some((path) => matchesGlob(path, named.replace('./', ''))),
      named,
    ).toBe(true)
  }
})

test('a git install gets the same built files as the archives', () => {
  const built = paths.filter((path) => path.startsWith('dist/'))
  expect(built.filter((path) => source.files.some((pattern) => matchesGlob(path, pattern)))).toEqual(built)
})

test.each(['en', 'zh'])('the Plugins page has a title and a description for each row in %s', (language) => {
  const words = expect.stringMatching(language === 'zh' ? /微信/ : /WeChat/)
  for (const [, row] of text('cordis.patch.yml').matchAll(/name: (\S+)/g)) {
    const path = relative(ROOT, createRequire(join(ROOT, 'package.json')).resolve(`${row}/locale/${language}.json`))
    expect(JSON.parse(text(path.replaceAll(sep, '/'))).meta).toEqual({ title: words, description: words })
  }
})

test('the command line alone is executable in the tarball', () => {
  const tarred = parseTar(new Uint8Array(gunzipSync(readFileSync(east.tgz))))
  const executables = tarred.filter(({ attrs }) => parseInt(attrs!.mode!, 8) & 0o111)
  expect(executables.map(({ name }) => name)).toEqual(['package/dist/cli.js'])
})

test("the bundles that run in Node load nothing but Node's own modules", () => {
  const bundles = paths.filter((path) => path.endsWith('.js') && text(path).includes('createRequire'))
  expect(bundles).toContain('dist/index.js')
  for (const path of bundles) {
    // esbuild has renamed `require`; with its name back, esbuild finds those calls as well as the imports.
    const stdin = {
      contents: text(path)
        .replace(/(?<!function )__require\(/g, 'require(')
        .replace(/^var require = /m, 'var _ = '),
    }
    const { metafile } = buildSync({
      stdin,
      bundle: true,
      external: ['*'],
      format: 'esm',
      write: false,
      metafile: true,
      logLevel: 'silent',
    })
    const loaded = Object.values(metafile.outputs).flatMap(({ imports }) => imports.map((each) => each.path))
    expect(
      loaded.filter((name) => !name.startsWith('node:')),
      path,
    ).toEqual([])
  }
})

test('THIRD_PARTY_NOTICES.md is current; `node pack.mjs --notices` renews it', async () => {
  await pack(['--notices', '--out', dir])
  const [committed, current] = [ROOT, dir].map((folder) => readFileSync(join(folder, 'THIRD_PARTY_NOTICES.md'), 'utf8'))
  expect(committed).toBe(current)
  expect(text('THIRD_PARTY_NOTICES.md')).toBe(current)
})

test('an unknown option is refused with the usage', async () => {
  await expect(pack(['--zip'])).rejects.toThrow(/Unknown option '--zip'[^]*Usage:/)
})
