import { execFileSync } from 'node:child_process'
import { randomBytes } from 'node:crypto'
import * as fs from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { afterEach, beforeEach, expect, it, vi } from 'vitest'
import { collectDeliverables } from '../../lib/replies/deliverables.ts'

vi.mock('node:fs/promises', { spy: true })

const NOTHING = { files: [], skipped: [], surplus: [], sentBefore: [] }
const onPosix = it.skipIf(process.platform === 'win32')
let root, cwd, snapshotDir

beforeEach(async () => {
  root = await fs.mkdtemp(join(tmpdir(), 'deliverables-'))
  cwd = join(root, 'work')
  snapshotDir = join(root, 'snapshots')
  await put('SOUL.md', 'private')
})
afterEach(() => fs.rm(root, { recursive: true }))

async function put(path, content = path) {
  await fs.mkdir(dirname(join(cwd, path)), { recursive: true })
  await fs.writeFile(join(cwd, path), content)
}
const link = (path, target) => fs.symlink(join(cwd, target), join(cwd, path))
const collect = (text, rest = {}) =>
  collectDeliverables({ cwd, text, named: [], since: 0, wasSent: () => false, snapshotDir, maxBytes: 1e6, ...rest })
const contents = ({ files }) => Promise.all(files.map(({ path }) => fs.readFile(path, 'utf8')))
const reasons = ({ skipped }) => skipped.map(({ name, reason }) => `${name}: ${reason}`)

it('takes a private copy that later changes do not reach', async () => {
  const bytes = randomBytes(600_000)
  await put('deliverables/报告.pdf', bytes)
  const { files } = await collect('请查收报告.pdf。')
  await put('deliverables/报告.pdf', 'changed')

  const source = join(cwd, 'deliverables', '报告.pdf')
  expect(files).toEqual([{ name: '报告.pdf', source, size: 600_000, path: expect.stringContaining(snapshotDir) }])
  expect(bytes.equals(await fs.readFile(files[0].path))).toBe(true)
  if (process.platform !== 'win32') expect((await fs.stat(files[0].path)).mode & 0o777).toBe(0o600)
})

it('takes each file once: those mentioned in order, then those named', async () => {
  const paths = ['deliverables/x/a.txt', 'deliverables/b.txt', 'deliverables/y/a.txt', 'deliverables/c.txt']
  for (const path of [...paths, 'deliverables/unmentioned.txt']) await put(path)
  await link('deliverables/alias.txt', 'deliverables/b.txt')
  const text = `x/a.txt, b.txt, alias.txt, ${join(cwd, paths[2])}`
  expect(await contents(await collect(text, { named: [paths[3], join(cwd, paths[1])] }))).toEqual(paths)
})

it('takes the newest of the files that a bare name could mean', async () => {
  for (const folder of 'xyz') await put(`deliverables/${folder}/a.txt`)
  for (const folder of 'xz') await fs.utimes(join(cwd, 'deliverables', folder, 'a.txt'), 1, 1)
  expect(await contents(await collect('a.txt'))).toEqual(['deliverables/y/a.txt'])
})

it('works in a directory that is reached through a link', async () => {
  await put('deliverables/a.txt')
  await link('../alias', '.')
  const text = join(await fs.realpath(cwd), 'deliverables', 'a.txt')
  expect(await contents(await collect(text, { cwd: join(root, 'alias') }))).toEqual(['deliverables/a.txt'])
})

it('lets nothing else out, and says so only of named paths', async () => {
  await put('deliverables/sub/a.txt')
  await put('deliverables-old/b.txt')
  const named = ['SOUL.md', 'deliverables-old/b.txt', 'deliverables/sub', 'missing-elsewhere']
  const absent = ['deliverables/missing', 'deliverables/\0']
  expect(await collect(`${[...named, ...absent].join(' ')} deliverables/../SOUL.md`)).toEqual(NOTHING)

  const result = await collect('', { named: [...named, ...absent] })
  expect(result.files).toEqual([])
  expect(result.skipped.map(({ reason }) => reason)).toEqual([
    ...named.map(() => 'not-deliverable'),
    'missing',
    'missing',
  ])
})

it('follows no link out of the folder', async () => {
  await put('deliverables/a.txt')
  await link('deliverables/out.md', 'SOUL.md')
  await link('deliverables/up', '.')
  const named = ['deliverables/out.md', 'deliverables/up/SOUL.md']
  expect(await collect(named.join(' '))).toEqual(NOTHING)
  const result = await collect('', { named })
  expect([result.files, reasons(result)]).toEqual([[], ['out.md: not-deliverable', 'SOUL.md: not-deliverable']])
})

it('sends nothing if the folder is missing or is a link', async () => {
  expect(await collect('SOUL.md')).toEqual(NOTHING)
  await link('deliverables', '.')
  const result = await collect('SOUL.md', { named: ['deliverables/SOUL.md'] })
  expect([result.files, reasons(result)]).toEqual([[], ['SOUL.md: not-deliverable']])
})

it.each([
  ['the file', 'deliverables/sub/SOUL.md', 'SOUL.md'],
  ['its folder', 'deliverables/sub', '.'],
])('sends nothing if %s becomes a link after the check', async (_, path, target) => {
  await put('deliverables/sub/SOUL.md')
  vi.mocked(fs.open).mockImplementationOnce(async (...args) => {
    await fs.rm(join(cwd, path), { recursive: true })
    await link(path, target)
    return fs.open(...args)
  })
  expect((await collect('SOUL.md')).files).toEqual([])
  expect((await fs.lstat(join(cwd, path))).isSymbolicLink()).toBe(true)
})

onPosix('does not wait on a named pipe', async () => {
  await put('deliverables/a.txt')
  execFileSync('mkfifo', [join(cwd, 'deliverables', 'pipe.txt')])
  expect(await collect('pipe.txt')).toEqual(NOTHING)
})

it('says why a file stays behind, and sends the others', async () => {
  await Promise.all([
    put('deliverables/big.a', '1234'),
    put('deliverables/none.a', ''),
    put('deliverables/fits.a', '123'),
  ])
  const result = await collect('big.a none.a fits.a', { maxBytes: 3 })
  expect([reasons(result), await contents(result)]).toEqual([['big.a: too-large', 'none.a: empty'], ['123']])
  expect(reasons(await collect('fits.a', { snapshotDir: join(cwd, 'SOUL.md') }))).toEqual(['fits.a: unreadable'])
})

it('takes nothing hidden, and nothing without an extension, by less than its whole path', async () => {
  const paths = ['.env', 'app/.git/config', 'app/.ssh/key.pem', 'app/node_modules/x/node.js', 'config']
  for (const path of paths) await put(`deliverables/${path}`)
  expect(await collect(`config .env .git/config key.pem Node.js ${paths.join(' ')}`)).toEqual(NOTHING)
  const whole = paths.map((path) => `deliverables/${path}`)
  expect(await contents(await collect(whole.join(' ')))).toEqual(whole)
})

it('takes a file below the top by its bare name only if this turn wrote it', async () => {
  for (const path of ['top.txt', 'app/deep.txt', 'app/copied.txt']) await put(`deliverables/${path}`)
  await fs.utimes(join(cwd, 'deliverables/app/copied.txt'), 1, 1)
  const later = { since: Date.now() + 60_000 }
  expect(await contents(await collect('top.txt deep.txt', later))).toEqual(['deliverables/top.txt'])
  expect(await contents(await collect('app/deep.txt', later))).toEqual(['deliverables/app/deep.txt'])
  expect((await collect('deep.txt copied.txt', { since: Date.now() - 60_000 })).files).toHaveLength(2)
})

it('takes eight of sixty files, those named by path first', async () => {
  const names = Array.from({ length: 60 }, (_, index) => `${index}.txt`)
  for (const name of [...names, 'all.zip']) await put(`deliverables/${name}`)
  const { files, surplus } = await collect(`${names.join(' ')} deliverables/all.zip`)
  expect(files.map(({ name }) => name)).toEqual(['all.zip', ...names.slice(0, 7)])
  expect([surplus.length, (await fs.readdir(snapshotDir)).length]).toEqual([53, 8])
})

it.each(['lstat', 'realpath', 'readdir', 'stat', 'open', 'mkdir'])('waits out a busy file at %s', async (call) => {
  await put('deliverables/a.txt')
  vi.mocked(fs[call]).mockRejectedValueOnce(Object.assign(new Error('busy'), { code: 'EBUSY' }))
  expect(await contents(await collect('a.txt'))).toEqual(['deliverables/a.txt'])
})
