// What works differently on Windows, in the real DSH. `npm run test:windows` runs this under Wine, so it uses no shell.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, mkdirSync, readFileSync } from 'node:fs'
import { join, parse } from 'node:path'
import { expect, it, onTestFinished } from 'vitest'
import { allSent, lastRequest, logged } from '../support/chat.ts'
import { call, hangMidStream, startRig } from '../support/e2e.ts'
import { journalFiles } from '../support/in-process.ts'
import { cli } from '../support/panel.ts'
import { answerCard, exchange, turnFrom } from '../support/remote.ts'
import { SHELL_TOOL } from '../support/shell.ts'

const start = (config = {}) => startRig({ config: { language: 'en', ...config } })

it('answers, tells the command line how it is, and quits cleanly', async () => {
  const rig = await start()
  const id = rig.phone.say('你好')
  await rig.phone.waitFor('echo: 你好')
  expect(lastRequest(rig).tools).toContain(SHELL_TOOL)
  await allSent(rig)

  const run = (...args) => cli(rig.home, args)
  expect(await run('status')).toMatchObject({ code: 0, stdout: expect.stringContaining('✓ Connected') })
  expect(await run('doctor')).toMatchObject({ code: 0, stdout: expect.stringContaining('installed in: desktop') })
  expect((await run('trace', id)).stdout).toContain('echo: 你好')
  expect((await run('logs')).stdout).toContain(`id=${id}`)

  await rig.stop()
  expect(rig.dsh.exit).toBe(0)
  expect(rig.wechat.requestsTo('notifystop')).toHaveLength(1)
  expect((await run('status')).code).toBe(1)
})

it('takes in a file whose name Windows forbids, and sends one that is named with backslashes', async () => {
  const rig = await start()
  const { model, phone } = rig
  phone.sendFile('报告: 1?.txt', 'From the phone')
  await exchange(phone, 'read it', 'read it')
  const saved = /[A-Z]:\\.*\.txt/.exec(lastRequest(rig).prompt)[0]
  expect(parse(saved).base).toMatch(/^报告[^:?]+$/)
  expect(readFileSync(saved, 'utf8')).toBe('From the phone')

  const path = join(rig.workspace, 'deliverables', '结果 1.txt')
  model.on('make', call('write', { file_path: path, content: 'From the agent' }), `It is in ${path}`)
  expect(await exchange(phone, 'make', 'It is in')).toContain(path)
  expect(String((await phone.waitFor(({ name }) => name === '结果 1.txt')).bytes)).toBe('From the agent')
})

it('writes a file only after /yes', async () => {
  const rig = await start({ permission: 'read-only' })
  const path = join(rig.workspace, '笔记.txt')
  const write = { file_path: path, content: 'noted', sandbox_permissions: 'workspace-write', justification: 'Notes' }
  rig.model.on('note', call('write', write), 'Written.')
  await exchange(rig.phone, 'note', '笔记.txt')
  expect(existsSync(path)).toBe(false)
  await answerCard(rig, '/yes', 'Written.')
  expect(readFileSync(path, 'utf8')).toBe('noted')
})

it('carries on after a kill, and runs nothing twice', async () => {
  const rig = await start()
  const { model, phone } = rig
  model.on('slow', hangMidStream())
  const slow = phone.say('slow')
  await model.waitFor(({ streamingAt }) => streamingAt)
  const next = phone.say('next')
  await rig.until(() => rig.states(next).includes('queued'))
  await rig.kill()
  await rig.start()

  await phone.waitFor('echo: next')
  expect(model.prompts).toEqual(['slow', expect.stringContaining('cut off'), 'next'])
  expect(rig.states(slow).at(-1)).toBe('replied')
})

it('starts by itself once another program lets go of the journal', async () => {
  const rig = await start()
  await rig.ask('before')
  await rig.stop()
  // As a backup or a virus scanner may: libuv's flag for opening a file without sharing it.
  const hold = 'fs.openSync(process.argv[1], 0x10000000); console.log("held"); process.stdin.resume()'
  const holder = spawn(process.execPath, ['-e', hold, join(rig.dataDir, journalFiles(rig.dataDir).at(-1))])
  onTestFinished(() => void holder.kill())
  await once(holder.stdout, 'data')

  await rig.start()
  rig.phone.say('meanwhile')
  await logged(rig, /EBUSY/)
  holder.kill()
  await rig.phone.waitFor('echo: meanwhile')
  expect(rig.model.prompts).toEqual(['before', 'meanwhile'])
})

it('works in a folder given as a bare drive, or with a variable, quotes and a full-width backslash', async () => {
  const rig = await start()
  const folder = join(rig.home, 'user', '我的 项目')
  mkdirSync(folder)
  expect(await rig.ask('/cwd “%userprofile%＼我的 项目”')).toContain(folder)
  await turnFrom(rig, 'in the project')

  const { root } = parse(rig.home)
  expect(await rig.ask(`/cwd ${root.slice(0, 2).toLowerCase()}`)).toContain(root)
  expect(await rig.ask('in the root')).toBe('echo: in the root')
  const { sessionId } = lastRequest(rig)
  expect((await rig.dsh.gui.listSessions()).find((each) => each.sessionId === sessionId).cwd).toBe(root)
})
