import { appendFileSync, existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import manifest from '../../package.json' with { type: 'json' }
import { hang, httpError, scratch, startRig } from '../support/e2e.ts'
import { cli, startCli } from '../support/panel.ts'

describe.concurrent('the command line', () => {
  test('status, trace, logs and doctor tell the same story whether or not DSH runs', async ({ onTestFinished }) => {
    const rig = await startRig({ config: { language: 'en', bubbleChars: 200 } })
    const { phone, model, home } = rig
    const run = (...args: string[]) => cli(home, args)
    const json = async (...args: string[]) => JSON.parse((await run(...args, '--json')).stdout)
    model.on('long', ['A', 'B'].map((letter) => letter.repeat(150)).join('\n\n'))
    model.on('broke', httpError(402))
    model.on('stuck', hang())
    const long = phone.say('long \x1b[2J', { id: '1000111' })
    await phone.waitFor('BBB')

    const follower = await startCli(home, ['logs', '-f', '--id', '2111'])
    onTestFinished(() => void follower.child.kill())
    const broke = phone.say('broke', { id: '1002111' })
    const stuck = phone.say('stuck', { id: '1000333' })
    await model.waitFor('stuck')
    await follower.prints(`send accepted id=${broke}`)
    expect(follower.stdout).not.toContain(long)

    const status = await run('status')
    expect(status).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/✓ Connected[^]*Running +stuck[^]*Failed 1/),
    })
    expect((await cli(home, ['status'], { LC_ALL: 'zh_CN.UTF-8' })).stdout).toContain('已连接微信')
    expect((await run('trace', '…２１１１')).stdout).toMatch(
      /Running +\d[^]*Failed +in the agent’s turn · QUOTA[^]*Top it up/,
    )
    expect((await run('trace', long)).stdout).toContain('long \uFFFD[2J')
    expect((await json('trace', '0111')).bubbles).toMatchObject([
      { fate: 'accepted', text: expect.stringMatching(/^A+…$/) },
      { fate: 'accepted', text: expect.stringMatching(/^B+…$/) },
    ])
    expect(await run('trace', '111')).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/^2 messages[^]*1002111/),
    })
    expect(await run('trace', '999')).toMatchObject({ code: 1, stderr: expect.stringContaining('No message') })
    expect(await run('doctor')).toMatchObject({ code: 0, stdout: expect.stringContaining('installed in: desktop') })

    rig.wechat.switches.loggedOut = true
    await rig.until(() => rig.log().includes('state=logged-out'))
    expect(await run('status')).toMatchObject({ code: 1, stdout: expect.stringContaining('Scan again') })

    await rig.kill()
    const journal = join(
      rig.dataDir,
      readdirSync(rig.dataDir).findLast((name) => name.endsWith('.jsonl'))!,
    )
    appendFileSync(journal, '{"v":1,"n":')
    const before = readFileSync(journal, 'utf8')
    expect(await json('status')).toMatchObject({ health: [{ kind: 'absent' }], open: [{ id: stuck }] })
    expect((await json('trace')).map(({ id }: any) => id)).toEqual([long, broke, stuck])
    const logged = (await run('logs', '--id', stuck, '--json')).stdout.trim().split('\n')
    expect(JSON.parse(logged.at(-1)!)).toMatchObject({
      level: 'INFO',
      text: expect.stringContaining('message running'),
    })
    expect(await run('doctor')).toMatchObject({ code: 1, stdout: expect.stringContaining('Start DSH') })
    expect(readFileSync(journal, 'utf8')).toBe(before)
  })

  test('wrong usage exits with 2 and says what is wrong, and an empty home is left empty', async () => {
    const home = scratch()
    expect(await cli(home, ['--version'])).toMatchObject({ code: 0, stdout: `${manifest.version}\n` })
    expect(await cli(home, ['trace', '--help'])).toMatchObject({ code: 0, stdout: expect.stringMatching(/^Usage:/) })
    for (const [args, complaint] of [
      [['stats'], 'no command stats'],
      [['status', '--jsn'], '--jsn'],
      [['status', '-f'], 'does not take --follow'],
      [['trace', '1', '2'], 'does not take 2'],
      [['login', '--base-url', 'ftp://127.0.0.1'], '--base-url must be'],
    ] as const) {
      expect(await cli(home, [...args])).toMatchObject({ code: 2, stderr: expect.stringContaining(complaint) })
    }
    expect(await cli(home, [' Status'])).toMatchObject({ code: 1, stderr: expect.stringContaining('DSH_HOME') })
    expect(existsSync(join(home, 'wechat-queue'))).toBe(false)
  })

  test('logs -f shows only whole lines, and goes on into the next day', async ({ onTestFinished }) => {
    const home = scratch()
    const write = (day: string, text: string) =>
      appendFileSync(join(home, `wechat-queue/wechat-queue-${day}.log`), text)
    mkdirSync(join(home, 'wechat-queue'))
    write('2027-01-01', 'one\ntw')
    const follower = await startCli(home, ['logs', '-f'])
    onTestFinished(() => void follower.child.kill())
    await follower.prints('one')
    write('2027-01-01', 'o\n')
    write('2027-01-02', 'three\n')
    await follower.prints('three')
    expect(follower.stdout).toBe('one\ntwo\nthree\n')
  })

  test('doctor names what is wrong with the installation, the journal and the environment', async () => {
    const home = scratch()
    mkdirSync(join(home, 'wechat-queue'))
    writeFileSync(join(home, 'wechat-queue/queue-2027-01-01.jsonl'), '{"v":99,"n":1}\n')
    const { code, stdout } = await cli(home, ['doctor'], { DSH_WECHAT_QUEUE_TOKEN: 'secret-without-colon' })
    expect(code).toBe(1)
    expect(stdout).toMatch(/✗ No profile[^]*newer release[^]*it has no colon/)
    expect(stdout).not.toContain('secret-without')
  })
})
