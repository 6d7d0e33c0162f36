import { existsSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, it } from 'vitest'
import { lastRequest, UNRATIONED } from '../support/chat.ts'
import { call, gate, type Rig, startRig } from '../support/e2e.ts'
import { answerCard, exchange, needsApproval, reportResults, turnFrom } from '../support/remote.ts'

const CARD = '🔐'
const readOnly = (config = {}, wechat = {}) =>
  startRig({
    config: { ...UNRATIONED.config, permission: 'read-only', ...config },
    wechat: { ...UNRATIONED.wechat, ...wechat },
  })
const exists = (rig: Rig, name: string) => existsSync(join(rig.workspace, name))
const codeOf = (card = '') => /编号 (\d{3})/.exec(card)![1]
const ask = (question: string, options?: string[]) =>
  call('ask_user_question', { questions: [{ id: 'q', question, options: options?.map((label) => ({ label })) }] })
const answerOf = (rig: Rig) => JSON.parse(lastRequest(rig).toolResults[0]).answers[0]
const triedToSend = (rig: Rig, words: string) =>
  rig.wechat.waitForRequest('sendmessage', ({ body }) => JSON.stringify(body).includes(words))

describe.concurrent('consent', () => {
  it('counts only for a card that the phone has shown', async () => {
    const rig = await readOnly()
    const { model, phone, wechat } = rig
    model.on('清理', needsApproval('touch seen'), needsApproval('touch unseen'), '清理完了')
    await exchange(phone, '清理', CARD)
    await rig.until(() => rig.journal().some(({ event }) => event === 'shown'))
    wechat.switches.silentBlock = true
    phone.say('/yes')
    await triedToSend(rig, 'touch unseen')
    for (const impatient of ['/yes', '同意', '/yes all']) {
      const id = phone.say(impatient)
      await rig.until(() => rig.states(id).includes('replied'))
    }
    expect([exists(rig, 'seen'), exists(rig, 'unseen')]).toEqual([true, false])
    expect(phone.texts.join()).not.toContain('touch unseen')

    wechat.switches.silentBlock = false
    const card = await exchange(phone, '/yes', 'touch unseen')
    expect(exists(rig, 'unseen')).toBe(false)
    await exchange(phone, `/yes ${codeOf(card)}`, '清理完了')
    expect(exists(rig, 'unseen')).toBe(true)

    const mend = wechat.intercept('sendmessage', () => ({ status: 502, body: 'Bad Gateway' }))
    model.on('整理照片', ask('删掉原图吗？', ['删', '留']), '整理好了')
    phone.say('整理照片')
    await triedToSend(rig, '删掉原图吗')
    const unrelated = phone.say('顺便查一下天气')
    await rig.until(() => rig.states(unrelated).includes('queued'))
    mend()
    await phone.waitFor('删掉原图吗')
    await answerCard(rig, '2', 'echo: 顺便查一下天气')
    const answered = model.requests.find(({ prompt, step }) => prompt === '整理照片' && step === 1)!
    expect(JSON.parse(answered.toolResults[0]).answers).toEqual([{ id: 'q', selected: ['留'] }])
  })

  it('takes the code where WeChat confirms no send', async () => {
    const rig = await readOnly({}, { sendAnswer: 'ret-only' })
    rig.model.on('建目录', needsApproval('touch made'), '建好了')
    const card = await exchange(rig.phone, '建目录', CARD)
    await exchange(rig.phone, '同意', '加上它的编号')
    await exchange(rig.phone, `/yes ${codeOf(card) === '111' ? '222' : '111'}`, '没有这个编号')
    expect(exists(rig, 'made')).toBe(false)
    await exchange(rig.phone, `同意 ${codeOf(card)}`, '建好了')
    expect(exists(rig, 'made')).toBe(true)
  })

  it('is given in plain words, but not vaguely or by speech, and no such word reaches a later question', async () => {
    const rig = await readOnly()
    const { model, phone } = rig
    model.on('备份', needsApproval('touch backup'), '备份好了，要我删掉旧的吗？')
    await exchange(phone, '备份', CARD)
    for (const vague of ['好', '可以。', 'ＯＫ', '同意？', '同意，但别删日志'])
      expect(await answerCard(rig, vague)).toContain('还没有批准')
    phone.sendVoice({ transcript: '同意。' })
    await phone.waitFor('语音可能听错')
    expect(exists(rig, 'backup')).toBe(false)
    await answerCard(rig, ' 同意！', '要我删掉旧的吗')
    expect(exists(rig, 'backup')).toBe(true)

    model.on('覆盖', needsApproval('touch overwritten'), '没有覆盖')
    await exchange(phone, '覆盖', CARD)
    await rig.until(() => rig.journal().findLast(({ type }) => type === 'prompt').event === 'shown')
    phone.sendVoice({ transcript: '不同意' })
    await phone.waitFor('没有覆盖')
    expect(exists(rig, 'overwritten')).toBe(false)

    model.on('三件事', ...['a', 'b', 'c'].map((name) => needsApproval(`touch ${name}`)), '都做了')
    await exchange(phone, '三件事', CARD)
    await answerCard(rig, '/同意 全部', '都做了')
    expect(['a', 'b', 'c'].filter((name) => exists(rig, name))).toHaveLength(3)
    await exchange(phone, '覆盖', CARD)
    phone.say('同意', { quote: phone.bubbles[0] })
    await phone.waitFor('你引用的不是正在等你的那条请求')
    await exchange(phone, '停', '已停止')
    expect(exists(rig, 'overwritten')).toBe(false)

    for (const shape of ['svr_id', 'inline'] as const) {
      model.on(shape, needsApproval(`touch ${shape}`), '引用有效')
      await exchange(phone, shape, CARD)
      const { messageId: id } = phone.bubbles.at(-1)!
      await rig.until(() => rig.journal().some(({ messageId }) => messageId === id))
      const after = phone.bubbles.length
      phone.say('同意', { quote: { id, shape } })
      await phone.waitFor('引用有效', { after })
      expect(exists(rig, shape)).toBe(true)
    }

    model.on('找照片', ask('哪个文件夹？'), '找到了')
    await exchange(phone, '找照片', '❓')
    await answerCard(rig, '/photos', '找到了')
    expect(answerOf(rig).custom).toBe('/photos')
    model.on('服务', ask('服务怎么处理？', ['重启', '停止']), '照办了')
    await exchange(phone, '服务', '❓')
    await answerCard(rig, '停止', '照办了')
    expect(answerOf(rig).selected).toEqual(['停止'])
    expect(model.prompts).toEqual(['备份', '覆盖', '三件事', '覆盖', 'svr_id', 'inline', '找照片', '服务'])
  })

  it('is asked with all that would be done: the diff, hidden characters, and a long command whole', async () => {
    const rig = await readOnly()
    const { model, phone } = rig
    await turnFrom(rig, '你好')
    const file_path = join(rig.workspace, 'config.ini')
    writeFileSync(file_path, 'host=a\nport=1\n')
    const wider = { sandbox_permissions: 'danger-full-access', justification: '改配置' }
    const write = call('write', { file_path, content: 'host=a\nport=2\n', ...wider })
    model.on('改端口', call('read', { file_path }), write, '改好了')
    const card = await exchange(phone, '改端口', CARD)
    expect(card).toContain(`${file_path}\n host=a\n-port=1\n+port=2\n`)
    expect(card).toContain('原因：改配置\n⚠️ 批准后，这一步不受沙箱限制')
    await answerCard(rig, '批准', '改好了')
    expect(readFileSync(file_path, 'utf8')).toContain('port=2')

    model.on('障眼法', needsApproval('touch hidden\r\u001B[2Kecho \u202Eok'), '没做')
    expect(await exchange(phone, '障眼法', CARD)).toContain('touch hidden⟨U+000D⟩⟨U+001B⟩[2Kecho ⟨U+202E⟩ok')
    await answerCard(rig, '拒绝，太可疑了', '没做')

    const command = `echo ${'x'.repeat(9000)}; touch tail`
    const upload = gate()
    rig.wechat.intercept('upload', () => upload)
    model.on('长命令', needsApproval(command), '做完了')
    const cut = await exchange(phone, '长命令', CARD)
    expect(cut).toContain('全文在随后的文件里')
    await exchange(phone, `/yes ${codeOf(cut)}`, '全文文件还没有发到微信')
    upload.open()
    expect((await phone.waitFor(({ kind }) => kind === 'file')).bytes!.toString()).toContain(command)
    expect(exists(rig, 'tail')).toBe(false)
    await answerCard(rig, '同意', '做完了')
    expect(exists(rig, 'tail')).toBe(true)
  })

  it('that comes too late runs nothing, and the agent is not told of a refusal that nobody gave', async () => {
    const rig = await readOnly({ promptTimeoutMs: 3000 })
    const { model, phone, wechat } = rig
    model.on('归档', needsApproval('touch archived'), reportResults)
    await exchange(phone, '归档', 'results:')
    expect(lastRequest(rig).toolResults[0]).not.toMatch(/user rejected/i)
    expect(phone.texts.join()).toContain('发“再试一次”')

    model.on('搬家', ask('搬到哪里？'), '先不搬')
    await exchange(phone, '搬家', '❓')
    await rig.until(() => rig.journal().findLast(({ type }) => type === 'prompt').event === 'shown')
    await wechat.close()
    phone.say('D 盘')
    await model.waitFor(({ prompt, step }) => prompt === '搬家' && step === 1)
    await wechat.reopen()
    await phone.waitFor('没有当成新任务')
    expect([model.prompts, exists(rig, 'archived')]).toEqual([['归档', '搬家'], false])
  })
})
