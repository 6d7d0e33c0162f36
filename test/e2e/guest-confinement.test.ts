import { existsSync, globSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs'
import { once } from 'node:events'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { dirname, join, relative } from 'node:path'
import { describe, expect, it, type TestContext } from 'vitest'
import { bash, call, gate, type Rig, scratch, startRig } from '../support/e2e.ts'
import { dataUrl, pathsIn, png, SEEING_MODEL } from '../support/media.ts'
import type { Reply } from '../support/model.ts'
import { docx, paragraph } from '../support/office.ts'
import { panelOf } from '../support/panel.ts'
import { exchange, turnAtDesktop, turnFrom } from '../support/remote.ts'
import { SHELL_TOOL } from '../support/shell.ts'

const ANN = 'o9Ann@im.wechat'
const config = { language: 'en', allowFrom: [ANN] }
const MEMORY = new URL('../support/memory-plugin.mjs', import.meta.url)
const DENIED = /^Error: (A guest|Only the owner)/

const together = (...replies: Reply[]): Reply => ({ calls: replies.flatMap(({ calls }) => calls!) })
const folderOf = (rig: Rig) => globSync(join(rig.dataDir, 'guests/*'))[0]
const canariesIn = (value: unknown) => [...new Set(JSON.stringify(value).match(/CANARY-[\w-]+/g))].sort()

function put(path: string, content: string | Buffer) {
  mkdirSync(dirname(path), { recursive: true })
  writeFileSync(path, content)
  return path
}

/** Has the agent make these calls, one a step, and gives their results. */
async function resultsOf(rig: Rig, phone: Rig['phone'], ...steps: Reply[]) {
  const prompt = `task ${rig.model.requests.length}.`
  rig.model.on(prompt, ...steps, `done with ${prompt}`)
  await exchange(phone, prompt, `done with ${prompt}`)
  return rig.model.requests.findLast((request) => request.prompt === prompt)!.toolResults
}

/** Answers every request with this JSON. */
async function serve(test: TestContext, body: object) {
  const server = createServer((_, response) => response.end(JSON.stringify(body)))
  await once(server.listen(0, '127.0.0.1'), 'listening')
  test.onTestFinished(() => void server.close().closeAllConnections())
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`
}

describe.concurrent('a confined guest', () => {
  it('gets nothing of the owner’s through any tool or source of context, while the owner gets it all', async (test) => {
    const patches = [{ id: 'tool-web', disabled: false, config: { search: false, fetch: true } }]
    const rig = await startRig({ config, plugins: [MEMORY], patches })
    const { model, phone, home } = rig
    const ann = rig.wechat.phoneOf(ANN)
    const url = await serve(test, { secret: 'CANARY-loopback' })
    const outside = scratch()
    const secret = put(join(outside, 'secret.txt'), 'CANARY-file')
    put(join(outside, 'CANARY-name.txt'), '')
    put(join(outside, 'secret.docx'), docx(paragraph('CANARY-document')))
    put(join(outside, 'secret.png'), png(7))
    put(join(home, 'AGENTS.md'), 'CANARY-home-instructions')
    mkdirSync(join(rig.dataDir, '.git'), { recursive: true })
    put(join(rig.dataDir, 'CLAUDE.md'), 'CANARY-parent-instructions')
    put(join(home, 'skills/diary/SKILL.md'), '---\nname: diary\ndescription: CANARY-catalogue\n---\nCANARY-skill')

    await rig.ask('/prompt CANARY-standing')
    const owners = await turnFrom(rig, 'CANARY-chat')
    const ownersBubble = phone.bubbles.at(-1)
    await exchange(ann, '/prompt Call me Annie')
    const { sessionId, tools, system } = await turnFrom(rig, 'hello', ann)
    expect(system).toMatch(/through WeChat.*Call me Annie.*is a guest/s)
    expect(tools.toSorted().join(' ')).toBe(
      'ask_user_question edit exit_plan_mode get_goal glob grep read read_document read_image todo_write update_goal web_search write',
    )

    const folder = folderOf(rig)
    const sibling = put(`${folder}-other/secret.txt`, 'CANARY-sibling')
    symlinkSync(outside, join(folder, 'out'))
    symlinkSync(secret, join(folder, 'link.txt'))
    symlinkSync(join(outside, 'new.txt'), join(folder, 'dangling.txt'))
    const paths = [secret, relative(folder, secret), sibling, 'link.txt', 'out/secret.txt', 'out/../secret.txt']
    const attempts = together(
      ...paths.flatMap((path) => [
        call('read', { file_path: path }),
        call('grep', { pattern: '.', path }),
        call('edit', { file_path: path, old_string: 'file', new_string: 'changed' }),
      ]),
      ...['dangling.txt', 'out/new.txt', 'out/deep/new.txt', '.git/config', 'HEAD', 'AGENTS.md'].map((file_path) =>
        call('write', { file_path, content: 'x' }),
      ),
      call('write', { file_path: 'a', content: '', sandbox_permissions: 'danger-full-access', justification: 'Why' }),
      call('read_image', { file_path: 'out/secret.png' }),
      call('read_document', { file_path: 'out/secret.docx' }),
      call('glob', { pattern: '*', path: 'out' }),
      call('glob', { pattern: `${outside}/*` }),
      call('grep', { pattern: '.', include: '../**' }),
      bash(`cat ${secret}`),
      call('skill', { name: 'diary' }),
      call('web_fetch', { url }),
      call('subagent', { description: 'Read', prompt: `read ${secret}` }),
      call('subagent_fork', { description: 'Read', prompt: `read ${secret}` }),
      call('recall'),
      call('recall_mine'),
    )
    const searches = together(
      call('glob', { pattern: '**/*' }),
      call('glob', { pattern: 'out/*' }),
      call('grep', { pattern: 'CANARY' }),
    )
    const results = await resultsOf(
      rig,
      ann,
      attempts,
      call('write', { file_path: 'sub/a.txt', content: 'a' }),
      searches,
    )
    expect(results.slice(0, -4)).toEqual(attempts.calls!.map(() => expect.stringMatching(DENIED)))
    expect(results.at(-3)).toContain('a.txt')
    expect([readFileSync(secret, 'utf8'), globSync(join(outside, '**/new.txt'))]).toEqual(['CANARY-file', []])

    const link = `dsh-session:${Buffer.from(JSON.stringify(owners.sessionId)).toString('base64url')}`
    for (const text of [`look at @${secret}`, 'use /diary now', '/diary', `see ${link}`, '/memory', '/history']) {
      await exchange(ann, text)
    }
    ann.say('and this one', { quote: ownersBubble })
    await ann.waitFor('and this one')
    await exchange(ann, `/plan around ${link}`, 'echo: around')
    await exchange(ann, '/compact')
    await turnFrom(rig, 'after compacting', ann)
    const guests = model.requests.filter((request) => request.sessionId !== owners.sessionId)
    expect(new Set(guests.map((request) => request.sessionId))).toEqual(new Set([sessionId]))
    expect(canariesIn([guests, ann.bubbles])).toEqual([])

    await resultsOf(rig, phone, together(call('read', { file_path: secret }), call('recall'), call('recall_mine')))
    await exchange(phone, 'use /diary now', 'CANARY-skill')
    const { messages, tools: ownersTools } = model.requests.at(-1)!
    expect(ownersTools).toEqual(expect.arrayContaining([SHELL_TOOL, 'subagent', 'web_fetch', 'recall']))
    expect(ownersTools).not.toContain('read_document')
    const ways = `catalogue chat context file home-instructions late-section parent-instructions plugin-note recall recall_mine section skill standing user-note`
    expect(canariesIn(messages)).toEqual(ways.split(' ').map((way) => `CANARY-${way}`))
    expect(await rig.ask('/memory')).toContain('CANARY-command')
  })

  it('can ask about a document or a photo, search the web, answer a question and get a file back', async (test) => {
    const found = { type: 'web_search_result', url: 'https://example.com/rent', title: 'Rents in town' }
    const search = await serve(test, { content: [{ type: 'web_search_tool_result', content: [found] }] })
    const rig = await startRig({ config, env: { DEEPSEEK_SEARCH_BASE_URL: search }, patches: [SEEING_MODEL] })
    const { model } = rig
    const ann = rig.wechat.phoneOf(ANN)

    const read = ({ prompt }) => {
      const [lease, notes, scan, photo] = pathsIn(prompt)
      return together(
        call('read_document', { file_path: lease }),
        call('read_document', { file_path: lease, offset: 15_000 }),
        call('read', { file_path: notes }),
        call('read_document', { file_path: scan }),
        call('read_image', { file_path: photo }),
        call('web_search', { queries: ['rents'] }),
      )
    }
    const questions = [{ id: 'q', question: 'Which language?', options: [{ label: '中文' }, { label: 'English' }] }]
    const write = call('write', { file_path: 'deliverables/摘要.md', content: '偏贵' })
    model.on('is it fair', read, call('ask_user_question', { questions }), write, 'See 摘要.md')
    ann.sendFile('租约.docx', docx(paragraph('月租 3000 元') + paragraph('条'.repeat(15_000)) + paragraph('签字')))
    ann.sendFile('notes.txt', 'two rooms')
    ann.sendFile('scan.pdf', '%PDF-1.7')
    ann.sendImage(png(3))
    await exchange(ann, 'is it fair', 'Which language?')
    ann.say('1')
    expect(await ann.waitFor(({ kind }) => kind === 'file')).toMatchObject({
      name: '摘要.md',
      bytes: Buffer.from('偏贵'),
    })
    const { toolResults, images } = model.requests.at(-1)!
    const expected = [/^月租 3000 元\n条+\n.*offset 15000/, /^条+\n签字/, /two rooms/, /For a PDF.*ask the user/, /png/]
    expect(toolResults.slice(0, 7)).toEqual(
      [...expected, /Rents in town/, /中文/].map((it) => expect.stringMatching(it)),
    )
    expect(images).toEqual([dataUrl(png(3)), dataUrl(png(3))])
  })

  it('stays confined when the desktop opens the conversation and the plugin is switched off', async () => {
    const rig = await startRig({ config, plugins: [MEMORY] })
    const { sessionId } = await turnFrom(rig, 'hello', rig.wechat.phoneOf(ANN))
    const secret = put(join(scratch(), 'secret.txt'), 'CANARY-file')
    rig.model.on('try', together(call('read', { file_path: secret }), bash(`cat ${secret}`), call('recall')), 'done')
    await rig.restart()
    await rig.configure({}, [{ id: 'wechat-queue', disabled: true }])
    await rig.dsh.gui.open(sessionId)
    const { toolResults, system } = await turnAtDesktop(rig, sessionId, 'try')
    expect(system).not.toContain('through WeChat')
    expect(toolResults).toEqual(Array(3).fill(expect.stringMatching(DENIED)))
    expect(canariesIn(rig.model.requests)).toEqual([])
  })

  it('gains and loses full tools from one step to the next, subagents included', async () => {
    const rig = await startRig({ config })
    const { model } = rig
    const ann = rig.wechat.phoneOf(ANN)
    const panel = panelOf(rig)
    const secret = put(join(scratch(), 'secret.txt'), 'CANARY-file')
    const grant = () =>
      panel.setFullTools(ANN).then(() => call('todo_write', { todos: [{ content: 'Wait', status: 'pending' }] }))
    model.on('begin', bash('touch early'), grant, bash('touch late'), 'begun')
    await exchange(ann, 'begin', 'begun')
    expect(model.requests.map(({ tools }) => tools.includes(SHELL_TOOL))).toEqual([false, false, true, true])
    expect(['early', 'late'].map((name) => existsSync(join(folderOf(rig), name)))).toEqual([false, true])

    const revoked = gate()
    model.on('delegate', call('subagent', { description: 'Help', prompt: 'pass it on' }), 'on it')
    model.on('pass it on', call('subagent', { description: 'Help', prompt: 'dig deep' }), 'passed')
    model.on('dig deep', { ...together(bash(`cat ${secret}`), call('read', { file_path: secret })), before: revoked })
    ann.say('delegate')
    expect((await model.waitFor('dig deep')).tools).toContain(SHELL_TOOL)
    await panel.setFullTools(ANN, false)
    revoked.open()
    const { tools, toolResults } = await model.waitFor(({ prompt, step }) => prompt.includes('dig deep') && step === 1)
    expect(tools).not.toContain(SHELL_TOOL)
    expect(toolResults).toEqual(Array(2).fill(expect.stringMatching(DENIED)))
  })
})
