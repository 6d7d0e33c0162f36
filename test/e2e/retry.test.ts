import { mkdirSync, readdirSync, readFileSync, renameSync, existsSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, it } from 'vitest'
import { begin, endOf, lastRequest, retry, said, UNRATIONED } from '../support/chat.ts'
import { OBSTACLES } from '../support/crash-rig.ts'
import { bash, gate, hang, hangMidStream, httpError, type Rig, startRig } from '../support/e2e.ts'
import { exchange, reportResults, turnFrom } from '../support/remote.ts'

const HOUR = 3_600_000

/** With DSH off, makes all that the data folder says this much older. */
function age({ dataDir }: Rig, ms: number) {
  for (const name of readdirSync(dataDir).filter((name) => /^queue-|^conversations/.test(name))) {
    const older = readFileSync(join(dataDir, name), 'utf8')
      .replace(/\d{4}-\d\d-\d\dT[\d:.]+Z/g, (time) => new Date(Date.parse(time) - ms).toISOString())
      .replace(/(?<="at": ?)\d{13}/g, (time) => String(Number(time) - ms))
    writeFileSync(join(dataDir, name), older)
  }
}

describe.concurrent('/retry', () => {
  it('runs what failed and never what was withdrawn, and offers a choice of several', async () => {
    const rig = await startRig(UNRATIONED)
    const { model, phone } = rig
    const failing = gate()
    const mend = model.on('写周报', { ...httpError(402), before: failing })
    await begin(rig, '写周报')
    phone.say('清空文件夹')
    expect(await rig.ask('/queue')).toContain('1. 「清空文件夹」')
    expect(await rig.ask('/cancel 1')).toBe('已取消「清空文件夹」。')
    failing.open()
    await phone.waitFor('余额不足')
    mend()
    expect(await retry(rig, '／重试')).toEqual(['🔁 重试「写周报」。', 'echo: 写周报'])
    expect(await rig.ask('/retry')).toMatch(/^要重试哪一条？\n1\. 「清空文件夹」.*已取消/)
    expect(await rig.ask('/retry all')).toContain('要重试哪一条')
    expect(model.prompts).toEqual(['写周报', '写周报'])

    const topUp = model.on('城', httpError(402))
    for (const text of ['甲城', '乙城', '丙城']) await exchange(phone, text, '余额不足')
    topUp()
    expect(await rig.ask('/retry')).toMatch(/1\. 「清空文件夹」.*2\. 「甲城」.*3\. 「乙城」.*4\. 「丙城」/s)
    expect(await retry(rig, '/retry ３')).toEqual(['🔁 重试「乙城」。', 'echo: 乙城'])
    expect(await rig.ask('/retry 3')).toContain('已经重试过了')
    await exchange(phone, '/重试全部', 'echo: 丙城')
    expect(model.prompts.slice(5)).toEqual(['乙城', '甲城', '丙城'])
  })

  it('runs an old request only by its number, in the folder that it was meant for, with its attachment', async () => {
    const rig = await startRig(UNRATIONED)
    const { model, phone } = rig
    model.on('按清单删除', hang())
    phone.sendFile('清单.txt', 'a.log')
    phone.say('按清单删除')
    const { sessionId } = await model.waitFor('按清单删除')
    await exchange(phone, '/stop', '已停止')
    await rig.stop()
    age(rig, 20 * 24 * HOUR)
    await rig.start()

    await rig.ask('/cwd ~')
    const elsewhere = await turnFrom(rig, '在吗')
    expect(await rig.ask('/retry')).toMatch(/1\. 「按清单删除」.*20 天前/)
    expect(await rig.ask('/retry all')).toContain('要重试哪一条')
    model.on('按清单删除', bash('touch retried'), '删好了')
    const [notice, answer] = await retry(rig, '/retry 1')
    expect([notice.includes('原来的对话'), notice.includes(rig.workspace), answer]).toEqual([
      true,
      true,
      expect.stringContaining('删好了'),
    ])
    expect(lastRequest(rig)).toMatchObject({ sessionId, prompt: expect.stringContaining('清单.txt') })
    expect(lastRequest(rig).written).toContain('ago, and sent again just now')
    expect(existsSync(join(rig.workspace, 'retried'))).toBe(true)
    expect((await turnFrom(rig, '回来了')).sessionId).toBe(elsewhere.sessionId)
  })

  it('runs a request after the /new that was ahead of it, even if that still waited at the /retry', async () => {
    const rig = await startRig(UNRATIONED)
    const { model, phone } = rig
    const done = gate()
    model.on('装依赖', { before: done })
    await begin(rig, '装依赖')
    phone.say('/new')
    phone.say('写周报')
    await exchange(phone, '/queue', '2. 「写周报」')
    await exchange(phone, '/cancel 2', '已取消')
    await exchange(phone, '/retry', '1. 「写周报」')
    await exchange(phone, '/retry 1', '🔁')
    done.open()
    expect((await model.waitFor('写周报')).prompts).toEqual(['写周报'])
  })
})

describe.concurrent('work that has gone stale', () => {
  it('does not begin or carry on after hours offline, is listed once, and runs when asked', async () => {
    const rig = await startRig(UNRATIONED)
    const { model, phone } = rig
    await turnFrom(rig, '你好')
    await rig.stop()
    phone.say('把 shop 部署到生产', { ageMs: 9 * HOUR })
    phone.say('算了别部署了', { ageMs: 9 * HOUR })
    phone.say('几点了', { ageMs: HOUR })
    await rig.start()
    await phone.waitFor('echo: 几点了')
    expect(said(rig).slice(1)).toEqual([
      expect.stringMatching(/^⏸.*「把 shop 部署到生产」9 小时前.*「算了别部署了」9 小时前.*\/retry/s),
      'echo: 几点了',
    ])
    expect(model.prompts).toEqual(['你好', '几点了'])
    expect(lastRequest(rig).written).toMatch(/ (1 h|60 min) ago/)
    expect(lastRequest(rig).system).toBe(model.requests[0].system)

    model.on('迁移数据库', hangMidStream())
    const { id } = await begin(rig, '迁移数据库')
    const behind = phone.say('然后重启服务')
    await rig.until(() => rig.states(behind).includes('queued') && lastRequest(rig).streamingAt)
    await rig.kill()
    age(rig, 5 * HOUR)
    const seen = said(rig).length
    await rig.start()
    for (const each of [id, behind]) expect(await endOf(rig, each)).toMatchObject({ state: 'stopped', reason: 'stale' })
    await turnFrom(rig, '早')
    expect(said(rig).slice(seen)).toEqual([expect.stringMatching(/「迁移数据库」.*「然后重启服务」/s), 'echo: 早'])

    expect(await rig.ask('/retry')).toContain('4. 「然后重启服务」')
    expect(await retry(rig, '/retry 4')).toEqual(['🔁 重试「然后重启服务」。', 'echo: 然后重启服务'])
    expect(model.prompts.slice(2)).toEqual(['迁移数据库', '早', '然后重启服务'])
  })

  it('is given whole by /retry: words that the agent never read, and a newcomer’s file', async () => {
    const rig = await startRig({ ...UNRATIONED, plugins: [OBSTACLES], env: { HOLD_TURN: '1' } })
    const id = rig.phone.say('迁移数据库')
    await rig.until(() => rig.states(id).includes('running'))
    await rig.kill()
    age(rig, 5 * HOUR)
    const guest = await rig.logInGuest('访客')
    guest.sendFile('合同.txt', '甲方', { ageMs: HOUR })
    guest.say('看看合同', { ageMs: HOUR })
    await rig.start({ HOLD_TURN: undefined })

    for (const phone of [rig.phone, guest]) {
      await phone.waitFor('⏸')
      await exchange(phone, '/retry', 'echo:')
    }
    expect(rig.model.prompts).toEqual([expect.stringContaining('迁移数据库'), expect.stringContaining('saved at')])
  })
})

describe.concurrent('a command that was sent to a computer that was off', () => {
  it('withdraws all that got no response if it is /stop, and neither retries nor loosens once stale', async () => {
    const rig = await startRig(UNRATIONED)
    const { model, phone } = rig
    const mend = model.on('发邮件', httpError(402))
    await exchange(phone, '发邮件', '余额不足')
    mend()
    await rig.stop()
    for (const text of ['/retry', '/permission danger-full-access']) phone.say(text, { ageMs: 19 * HOUR })
    for (const text of ['删掉 A', '删掉 B', '/stop']) phone.say(text, { ageMs: HOUR })
    await rig.start()
    await phone.waitFor('已取消「删掉 A」、「删掉 B」。')
    await phone.waitFor('这条 /permission 是电脑不在线时发的')
    expect(phone.texts.join()).toContain('这条 /retry 是电脑不在线时发的')
    expect(await rig.ask('/status')).toContain('权限：仅限文件夹')

    model.on('格式化', hang())
    await begin(rig, '格式化')
    await exchange(phone, '/steer 先备份', '已插话')
    await exchange(phone, '/stop', '已停止「格式化」')
    expect(await retry(rig, '/retry all')).toEqual(['🔁 重试「发邮件」。', 'echo: 发邮件'])
    expect(model.prompts).toEqual(['发邮件', '格式化', '发邮件'])
    expect(await rig.ask('/retry')).toContain('「格式化」')
  })
})

describe.concurrent('what the user has said', () => {
  it('is taken as meant: a cancelled caption, words after /stop, a path in a notice, a renamed folder', async () => {
    const rig = await startRig(UNRATIONED)
    const { model, phone } = rig
    model.on('装依赖', hang())
    await begin(rig, '装依赖')
    phone.say('/prompt')
    phone.sendFile('合同.txt', '甲方')
    phone.say('发给对方')
    expect(await rig.ask('/queue')).toContain('2. 「发给对方」')
    await rig.ask('/cancel 2')
    expect(await exchange(phone, '/stop 不对，用 pnpm', '已停止')).toContain('后面的话没有转给智能体')
    await turnFrom(rig, '今天星期几')
    expect(model.prompts).toEqual(['装依赖', '今天星期几'])

    model.on('/srv/retry', httpError(402))
    expect(await rig.ask('看看 /srv/retry')).toMatch(/「看看 \/srv\/retry」.*发 \/retry/)

    const [folder, renamed] = ['项目', '项目-旧'].map((name) => join(rig.home, 'user', name))
    mkdirSync(folder)
    await rig.ask('/cwd ~/项目')
    await turnFrom(rig, '开工')
    renameSync(folder, renamed)
    expect(await rig.ask('接着做')).toMatch(/项目.* 找不到了.*\/retry/)
    expect(existsSync(folder)).toBe(false)
    renameSync(renamed, folder)
    expect((await retry(rig))[1]).toBe('echo: 接着做')
  })

  it('holds: a permission outlasts /new, /cwd and a restart, and /status shows it', async () => {
    const rig = await startRig(UNRATIONED)
    const folder = join(rig.home, 'user', '资料')
    mkdirSync(folder)
    rig.model.on('写文件', bash('touch written'), reportResults)
    await turnFrom(rig, '你好')
    expect(await rig.ask('/permission read-only')).toContain('只读')
    for (const change of [async () => {}, () => rig.ask('/new'), () => rig.ask('/cwd ~/资料'), () => rig.restart()]) {
      await change()
      await exchange(rig.phone, '写文件', 'results:')
      expect(await rig.ask('/status')).toContain('权限：只读')
    }
    expect([rig.workspace, folder].filter((path) => existsSync(join(path, 'written')))).toEqual([])

    await rig.ask('/权限 workspace-write')
    await exchange(rig.phone, '写文件', 'results:')
    expect(existsSync(join(folder, 'written'))).toBe(true)
  })
})
