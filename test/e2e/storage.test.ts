import { appendFileSync, existsSync, mkdirSync, readdirSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, it } from 'vitest'
import { localDay } from '../../lib/store/files.ts'
import { WORDING } from '../../lib/text/wording/index.ts'
import { allSent, logged, said } from '../support/chat.ts'
import { call, gate, hang, type Rig, startRig } from '../support/e2e.ts'
import { textAt } from '../support/files.ts'
import { smallDisk } from '../support/full-disk.ts'
import { damaged, DAY, journalFiles } from '../support/in-process.ts'

const { notice, startup, status } = WORDING.en
const config = { language: 'en' }

const newestJournal = (rig: Rig) => join(rig.dataDir, journalFiles(rig.dataDir).at(-1)!)
const read = (path: string) => textAt(path) ?? ''
const startupError = (rig: Rig) => read(join(rig.dataDir, 'startup-error.txt'))

describe.concurrent('the data folder', () => {
  it('on a full disk stops polling, tells the user once, and goes on by itself when there is room', async (test) => {
    const rig = await startRig({ config, boot: false })
    const { phone, model, wechat } = rig
    const disk = smallDisk(rig)
    if (!disk) return test.skip('this system can neither mount a tmpfs nor limit a process with prlimit')
    test.onTestFinished(disk.remove)
    await rig.start()
    phone.sendRaw({ item_list: [{ type: 1, text_item: { text: 'hello' } }], padding: 'x'.repeat(200_000) })
    await phone.waitFor('hello')
    const long = (word: string) => `${word} ${'字'.repeat(1500)}`
    const cursor = () => read(join(rig.dataDir, 'cursor.txt'))
    const polls = () => wechat.requestsTo('getupdates').length

    const answer = gate()
    model.on('first', { text: long('answer'), before: answer })
    const first = phone.say('first')
    await rig.until(() => rig.states(first).includes('running') && polls() === 3)
    const cursorBefore = cursor()
    disk.fill()
    const second = phone.say(long('second'))
    await phone.waitFor(notice.diskFault(disk.code))
    const third = phone.say('third')
    answer.open()
    await model.waitFor(({ prompt, endedAt }) => prompt === 'first' && endedAt)
    expect(model.prompts).toEqual(['hello', 'first'])
    model.on('at the desktop', call('wechat_bridge', { action: 'status' }))
    await rig.dsh.gui.prompt(await rig.dsh.gui.createSession(), 'at the desktop')
    const { toolResults } = await model.waitFor(({ step }) => step === 1)
    expect(toolResults[0]).toContain(disk.code)
    expect([cursor(), polls(), rig.states(second), phone.texts.length]).toEqual([cursorBefore, 3, [], 2])

    disk.free()
    await phone.waitFor('echo: third')
    expect(said(rig)).toEqual([
      'echo: hello',
      notice.diskFault(disk.code),
      long('answer'),
      `echo: ${long('second')}`,
      'echo: third',
    ])
    await allSent(rig)
    const rows = read(newestJournal(rig)).trimEnd().split('\n')
    expect(rows.map((row) => JSON.parse(row).n)).toEqual(rows.map((_, i) => i + 1))
    expect(rig.states(third)).toEqual(['received', 'queued', 'delivered', 'running', 'replied'])
    await logged(rig, new RegExp(`journal can be written again after=${disk.code}`))
  })

  it('loses a torn line, reports a damaged one, and is refused untouched if its format is newer', async () => {
    const rig = await startRig({ config })
    const { phone, model } = rig
    await rig.ask('hello')
    const path = newestJournal(rig)
    if (process.platform !== 'win32') {
      await rig.until(() => existsSync(join(rig.dataDir, 'cursor.txt')))
      const modes = [rig.dataDir, path, join(rig.dataDir, 'cursor.txt')].map((each) => statSync(each).mode & 0o777)
      expect(modes).toEqual([0o700, 0o600, 0o600])
    }
    const [replied] = rig.journal()
    model.on('stuck', hang())
    const stuck = phone.say('stuck')
    await rig.until(() => rig.states(stuck).includes('running') && model.prompts.includes('stuck'))
    await rig.kill()

    let text = damaged(read(path), ({ id, state }) => id === replied.id && state === 'delivered')
    text = damaged(text, ({ id, state }) => id === stuck && state === 'delivered')
    writeFileSync(path, `${text}{"v":1,"n":99,"at":"20`)
    await rig.start()
    await phone.waitFor(notice.advice.JOURNAL_GAP())
    expect(rig.journal().findLast(({ id }) => id === stuck)).toMatchObject({ state: 'failed', stage: 'recover' })
    expect(await rig.ask('/status')).toContain(status.gaps)
    expect(await rig.ask('next')).toBe('echo: next')
    expect(model.prompts).toEqual(['hello', 'stuck', 'next'])
    expect(rig.log()).toMatch(/torn last write.* bytes=22\n.*gap.* n=3\n.*gap.* n=10\n/)
    expect(read(path).startsWith(text)).toBe(true)
    expect(read(path)).not.toContain('"n":99')

    await allSent(rig)
    await rig.configure({ enabled: false })
    const sound = read(path)
    appendFileSync(path, '{"v":99,"n":100}\n{"v":99,')
    const newer = read(path)
    await rig.configure({ enabled: true })
    expect(await rig.until(() => startupError(rig))).toContain(startup.newerFormat(path))
    expect(read(path)).toBe(newer)

    writeFileSync(path, sound)
    await rig.configure({ retentionDays: 31 })
    expect(await rig.ask('again')).toBe('echo: again')
    await rig.until(() => !startupError(rig))
  })

  it('serves one DSH: a second says so, and takes over when the first is killed', async () => {
    const rig = await startRig({ config })
    const { phone, model, wechat } = rig
    await rig.ask('one')
    await rig.startAnother()
    expect(await rig.until(() => startupError(rig))).toContain(startup.locked)
    expect(await rig.ask('two')).toBe('echo: two')
    expect(wechat.requestsTo('notifystart')).toHaveLength(1)

    await rig.kill()
    expect(await rig.ask('three')).toBe('echo: three')
    expect(model.requests.map(({ prompts }) => prompts.join())).toEqual(['one', 'one,two', 'one,two,three'])
    expect(phone.texts).toHaveLength(3)
    await rig.until(() => !startupError(rig))
  })

  it('loses day files past their age, up to the first that holds something unsent', async () => {
    const rig = await startRig({ config: { ...config, retentionDays: 7 }, boot: false })
    const day = (daysAgo: number) => localDay(Date.now() - daysAgo * DAY)
    const held = { key: 'held', to: rig.phone.userId, kind: 'answer', text: 'An old answer' }
    mkdirSync(rig.dataDir)
    for (const [i, daysAgo] of [40, 20, 10, 2].entries()) {
      const line = {
        v: 1,
        n: i + 1,
        at: new Date(Date.now() - daysAgo * DAY),
        type: 'post',
        out: i === 1 ? [held] : [],
      }
      writeFileSync(join(rig.dataDir, `queue-${day(daysAgo)}.jsonl`), `${JSON.stringify(line)}\n`)
      writeFileSync(join(rig.dataDir, `wechat-queue-${day(daysAgo)}.log`), '')
    }
    writeFileSync(join(rig.dataDir, `wechat-queue-${day(1)}.log`), '')
    const kept = (suffix: string) =>
      [40, 20, 10, 2].filter((daysAgo) => readdirSync(rig.dataDir).some((name) => name.endsWith(day(daysAgo) + suffix)))

    await rig.start()
    await rig.until(() => rig.log().includes('journal files expired files=1'))
    expect([kept('.jsonl'), kept('.log')]).toEqual([[20, 10, 2], [2]])
    expect(await rig.ask('/next')).toContain('An old answer')
    await allSent(rig)
    await rig.configure({ retentionDays: 8 })
    await rig.until(() => rig.log().includes('journal files expired files=2'))
    expect(kept('.jsonl')).toEqual([2])
    expect(await rig.ask('/status')).not.toContain(status.gaps)
  })
})
