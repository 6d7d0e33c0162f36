// fixtures/home-0.1.0 is what release 0.1.0 left in a DSH home when it was killed: its data folder, its login and the
// logs of two sessions. `/dsh-home` stands for the home and port 1 for WeChat's. The logs are kept uncompressed, and
// without DSH's system prompt and tool list.
import { globSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { dirname, join, normalize } from 'node:path'
import { zstdCompressSync } from 'node:zlib'
import type { Rig } from './rig.ts'

const FIXTURE = join(import.meta.dirname, '../fixtures/home-0.1.0')
const KILLED_AT = Date.parse('2027-01-02T19:38:33Z')

/** The name that DSH gives to the folder of all sessions with this working directory. */
function projectKey(cwd: string) {
  const escape = (char: string) => `~${char.charCodeAt(0).toString(16).toUpperCase().padStart(4, '0')}`
  const readable = cwd.replace(/[/\\:]+/g, '-').replace(/[^\w.-]/g, escape)
  return `--${readable.replace(/^-+/, '')}--`
}

function write(path: string, data: string | Buffer) {
  mkdirSync(dirname(path), { recursive: true })
  writeFileSync(path, data, { mode: 0o600 })
}

/** Puts the fixture into the rig's home, as if the kill had just happened, and makes its bot the fake WeChat's. */
export function restoreOldHome({ home, wechat }: Rig) {
  const shiftMs = Date.now() - KILLED_AT
  const read = (name: string) =>
    readFileSync(join(FIXTURE, name), 'utf8')
      .replace(/\d{4}-\d\d-\d\dT[\d:.]+Z/g, (time) => new Date(Date.parse(time) + shiftMs).toISOString())
      .replace(/\b\d{13}\b/g, (time) => String(Number(time) + shiftMs))
      .replace(/(?<=")\/dsh-home([^"]*)(?<!\\)(?=")/g, (_, rest) => JSON.stringify(normalize(home + rest)).slice(1, -1))
      .replace('http://127.0.0.1:1', wechat.baseUrl)

  const credentials = read('.credentials.yaml')
  write(join(home, '.credentials.yaml'), credentials)
  const { botId, token } = JSON.parse(/{.*}/.exec(credentials)![0])
  Object.assign(wechat.account, { botId, token })

  // Swedish writes the local day as YYYY-MM-DD.
  const today = new Date().toLocaleDateString('sv')
  for (const name of globSync('wechat-queue/*', { cwd: FIXTURE })) {
    write(join(home, name.replace('2027-01-02', today)), read(name))
  }
  for (const name of globSync('sessions/*', { cwd: FIXTURE })) {
    const [header, ...events] = read(name).split(/(?<=\n)/)
    const { id, cwd } = JSON.parse(header!)
    mkdirSync(cwd, { recursive: true })
    // DSH wants the header in a frame of its own.
    const frames = [header!, events.join('')].map((text) => zstdCompressSync(text))
    write(join(home, 'sessions', projectKey(cwd), id, 'session.jsonl.zstd'), Buffer.concat(frames))
  }
}
