// What the pinned DSH cannot bring about: the tools and services of newer releases, and faults.
import { mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { afterAll, describe, expect, it } from 'vitest'
import { confineGuests } from '../../lib/dsh/guest-limits.ts'
import { remove, tempDir } from '../support/home.ts'

const home = tempDir()
const cwd = join(home, 'wechat-guest-0123456789')
mkdirSync(cwd)
afterAll(() => remove(home))

const GUEST = { id: 'wechat-guest-0123456789-1', cwd }

function confine({ services = {}, hasFullTools }: any = {}) {
  let guard, unload
  const ctx: any = {
    get: (name) => ({ tools: { guard: (given) => (guard = given) }, ...services })[name],
    effect: (start) => (unload = start()),
    inject: (_names, start) => start(ctx),
    on: () => () => {},
  }
  ctx.root = ctx
  confineGuests(ctx, hasFullTools)
  const allows = (name: string, args: unknown = {}, header: any = GUEST) =>
    guard({ name, arguments: args, agent: { session: { id: header.id, header } } }) === undefined
  return { allows, unload }
}

describe('the limits of a guest', () => {
  it('deny the further tools of newer releases, and arguments that are not known', () => {
    const { allows } = confine()
    const tools = ['apply_patch', 'working_directory', 'schedule_create', 'session_search', 'run_code', 'constructor']
    expect(tools.filter((name) => allows(name))).toEqual([])
    expect(allows('read', { file_path: '新 文件..txt' })).toBe(true)
    for (const extra of ['cwd', 'toString']) expect(allows('read', { file_path: 'a', [extra]: home })).toBe(false)
  })

  it('check each file that is presented', () => {
    const { allows } = confine()
    expect(allows('present', { files: [{ path: 'a' }, { path: join(cwd, 'b') }] })).toBe(true)
    for (const files of [[{ path: 'a' }, { path: home }], [null], 'a']) expect(allows('present', { files })).toBe(false)
  })

  it('refuse a path that some tool or system could read as leading out', () => {
    const { allows } = confine()
    const paths = ['..\\a', '.. /a', 'C:..\\a', '~/a', '@/etc', 'file:///a', ' /a', '//host/share', 'a\0', ['a'], null]
    expect(paths.filter((file_path) => allows('read', { file_path }))).toEqual([])
  })

  it('give no files once the current directory has moved out, or in a folder that is not this guest’s', () => {
    const { allows } = confine({ services: { workingDirectory: { get: () => home } } })
    expect([allows('read', { file_path: 'a' }), allows('grep', { pattern: 'a' })]).toEqual([false, false])
    for (const change of [{ cwd: home }, { cwd: undefined }, { id: 'wechat-guest-9999999999-1' }]) {
      expect(confine().allows('read', { file_path: 'a' }, { ...GUEST, ...change })).toBe(false)
    }
  })

  it('hold for a subagent whose parent has gone', () => {
    const orphan = { id: 'child', origin: 'subagent', parentSession: 'gone' }
    const { allows } = confine({ hasFullTools: () => true })
    expect([cwd, home].map((cwd) => allows('bash', {}, { ...orphan, cwd }))).toEqual([false, true])
  })

  it('grant full tools only while the plugin is loaded and the setting can be read', () => {
    const { allows, unload } = confine({ hasFullTools: (id) => id === GUEST.id })
    expect(['bash', 'wechat_notify', 'welink_day_messages'].filter((name) => allows(name))).toEqual(['bash'])
    unload()
    expect(allows('bash')).toBe(false)
    expect(confine({ hasFullTools: () => JSON.parse('') }).allows('bash')).toBe(false)
  })
})
