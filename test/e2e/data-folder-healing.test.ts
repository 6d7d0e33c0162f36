import { existsSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, it } from 'vitest'
import { allSent } from '../support/chat.ts'
import { gate, scratch, startRig } from '../support/e2e.ts'
import { journalFiles } from '../support/in-process.ts'
import { cli } from '../support/panel.ts'

describe.concurrent('the data folder', () => {
  it('runs each message once and keeps the conversation, though the journal is replaced and the folder deleted', async () => {
    const rig = await startRig({ config: { cwd: scratch() } })
    const { phone, model, dataDir } = rig
    await rig.ask('/new')
    const answer = gate()
    model.on('one', { text: 'first answer', before: answer })
    const one = phone.say('one')
    await rig.until(() => rig.states(one).includes('running'))
    const path = join(dataDir, journalFiles(dataDir).at(-1)!)
    writeFileSync(`${path}.tmp`, readFileSync(path))
    answer.open()
    await phone.waitFor('first answer')
    renameSync(`${path}.tmp`, path)
    expect(await rig.ask('two')).toBe('echo: two')
    await allSent(rig)

    rmSync(dataDir, { recursive: true, maxRetries: 5 })
    expect(await rig.ask('three')).toBe('echo: three')
    await allSent(rig)
    await rig.kill()
    await rig.start()
    expect(await rig.ask('four')).toBe('echo: four')
    expect(model.prompts).toEqual(['one', 'two', 'three', 'four'])
    expect(model.requests.at(-1)!.prompts).toEqual(model.prompts)
    expect(phone.texts.slice(1)).toEqual(['first answer', 'echo: two', 'echo: three', 'echo: four'])
    const numbers = rig.journal().map(({ n }) => n)
    expect(numbers).toEqual(numbers.map((_, index) => index + 1))
  })

  it("has a checkpoint that the plugin and its command line share, and that follows the journal's edits", async () => {
    const rig = await startRig()
    const { dataDir } = rig
    const replied = async () => JSON.parse((await cli(rig.home, ['status', '--json'])).stdout).totals.replied
    const old = [
      { id: 'old', state: 'received', from: rig.phone.userId, kind: 'text', text: '' },
      { id: 'old', state: 'replied' },
    ]
    await rig.stop()
    const at = '2020-01-01T04:00:00.000Z'
    const lines = [...old, { type: 'post', out: [] }].map(
      (line, n) => `${JSON.stringify({ v: 1, n: n + 1, at, ...line })}\n`,
    )
    const day = (daysAgo: number) => new Date(Date.now() - daysAgo * 86_400_000).toISOString().slice(0, 10)
    const oldest = join(dataDir, `queue-${day(4)}.jsonl`)
    writeFileSync(oldest, lines[0] + lines[1])
    writeFileSync(join(dataDir, `queue-${day(2)}.jsonl`), lines[2])
    await rig.start()
    expect(await rig.ask('hello')).toBe('echo: hello')
    await rig.configure({ retentionDays: 3 })
    await rig.until(() => !existsSync(oldest) && rig.log().includes('journal files expired'))
    await rig.stop()

    // Only the checkpoint still counts the message that has expired.
    expect([statSync(join(dataDir, 'checkpoint')).isFile(), await replied()]).toEqual([true, 2])
    const path = join(dataDir, journalFiles(dataDir).at(-1)!)
    writeFileSync(path, readFileSync(path, 'utf8').replace('"text":"hello"', '"text":"HELLO"'))
    expect(await replied()).toBe(1)
    expect((await cli(rig.home, ['trace'])).stdout).toContain('HELLO')
  })
})
