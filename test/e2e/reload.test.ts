import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, it } from 'vitest'
import { holdInGui } from '../support/chat.ts'
import { effectsOf, endOf, OBSTACLES, settle, startCrashRig, startWhileOpening } from '../support/crash-rig.ts'
import { bash, call, gate, hang, type Rig } from '../support/e2e.ts'

const RESOURCES = new URL('../support/resources-plugin.mjs', import.meta.url)

let edits = 0
const reload = (rig: Rig) => rig.configure({ busyNoticeMs: 100_000 + ++edits })
const resourcesOf = (rig: Rig): Promise<string[]> => rig.dsh.gui.call('list', {}, '/resources')

describe.concurrent('editing the configuration', () => {
  it('loses and doubles nothing while idle, mid-turn with messages waiting, or mid-tool', async () => {
    const rig = await startCrashRig({ boot: true })
    await rig.ask('hello')
    await reload(rig)

    const thought = gate()
    rig.model.on('think', { text: 'Thought.', midway: thought })
    for (const text of ['think', 'second', 'third']) rig.phone.say(text)
    const thinking = await rig.model.waitFor(({ prompt, streamingAt }) => prompt === 'think' && streamingAt)
    await reload(rig)
    thought.open()
    expect(await settle(rig)).toEqual(['echo: hello', 'Thought.', 'echo: second', 'echo: third'])
    expect(thinking.aborted).toBe(false)

    rig.model.on('deploy', bash('echo once >> effects.txt; until [ -e go ]; do sleep 0.05; done'), 'Deployed.')
    const deploy = rig.phone.say('deploy')
    rig.phone.say('last')
    await rig.until(() => effectsOf(rig).length)
    await reload(rig)
    writeFileSync(join(rig.workspace, 'go'), '')
    expect((await settle(rig)).slice(4)).toEqual(['Deployed.', 'echo: last'])
    expect(rig.states(deploy)).toEqual(['received', 'queued', 'delivered', 'running', 'replied'])

    const prompts = ['hello', 'think', 'second', 'third', 'deploy', 'last']
    expect([rig.model.prompts, rig.model.requests.at(-1)?.prompts]).toEqual([prompts, prompts])
    expect([effectsOf(rig), rig.processes.length]).toEqual([['once'], 1])
  })

  it('attaches again to a turn that runs on because the GUI holds its agent', async () => {
    const rig = await startCrashRig({ boot: true })
    const sessionId = await holdInGui(rig)

    const finish = gate()
    rig.model.on('long job', bash('echo once >> effects.txt'), { text: 'Job done.', midway: finish })
    const job = rig.phone.say('long job')
    await rig.model.waitFor(({ step, streamingAt }) => step === 1 && streamingAt)
    await reload(rig)
    await rig.until(() => rig.log().includes('action=attach'))
    finish.open()
    expect(await settle(rig)).toEqual(['echo: hello', 'Job done.'])
    expect(rig.states(job)).toEqual(['received', 'queued', 'delivered', 'running', 'replied'])

    // A message that waits behind the desktop's turn is taken out of the inbox, and put back once.
    const deskDone = gate()
    rig.model.on('desk work', { before: deskDone })
    await rig.dsh.gui.prompt(sessionId, 'desk work')
    const behind = rig.phone.say('behind')
    await rig.until(() => rig.states(behind).includes('delivered'))
    await reload(rig)
    await rig.until(() => rig.log().includes('action=deliver-again'))
    deskDone.open()
    expect((await settle(rig)).slice(2)).toEqual(['💻 desk work\n\necho: desk work', 'echo: behind'])

    // A turn that ran on while the bridge was off can be stopped.
    rig.model.on('endless', hang())
    rig.phone.say('endless')
    const endless = await rig.model.waitFor('endless')
    await rig.configure({ enabled: false })
    rig.phone.say('/stop')
    await rig.configure({ enabled: true })
    await rig.until(() => endless.aborted)
    expect((await settle(rig)).slice(4)).toEqual(['⏹ Stopped “endless”.'])
    expect(rig.model.prompts).toEqual(['hello', 'long job', 'desk work', 'behind', 'endless'])
    expect(effectsOf(rig)).toEqual(['once'])
  })

  it('forwards what an agent that the GUI holds goes on to say by itself', async () => {
    const rig = await startCrashRig({ boot: true })
    await holdInGui(rig)
    const found = gate()
    rig.model.on('delegate', call('subagent', { description: 'Dig', prompt: 'dig deep' }), 'digging')
    rig.model.on('dig deep', { text: 'raw ore', before: found })
    rig.model.on('raw ore', 'refined gold')
    expect(await rig.ask('delegate')).toBe('digging')
    await reload(rig)
    await rig.ask('/status')
    found.open()
    await rig.phone.waitFor('refined gold')
  })

  it('keeps the conversation if it comes while that is being opened', async () => {
    const rig = await startWhileOpening('remember me', 'again')
    await reload(rig)

    expect(await settle(rig)).toEqual(['echo: remember me', 'echo: again'])
    expect(rig.model.requests.at(-1)?.prompts).toEqual(['remember me', 'again'])
  })
})

describe.concurrent('unloading', () => {
  it('waits for no hung server or model, and leaves no timer, socket or request behind', async () => {
    const rig = await startCrashRig({ boot: true, plugins: [RESOURCES] })
    const { phone, wechat } = rig
    // Every call below has a deadline of ten seconds or more, and none may have run into it.
    const stalled = ['sendmessage', 'download', 'sendtyping', 'notifystop'] as const
    wechat.switches.stall = Object.fromEntries(stalled.map((endpoint) => [endpoint, 'headers']))
    const unstuck = gate()
    rig.model.on('stuck', { text: 'Unstuck.', before: unstuck })
    phone.say('hello')
    phone.say('stuck')
    await rig.model.waitFor('stuck')
    phone.sendFile('big.txt', 'content')
    await rig.until(() => stalled.slice(0, 3).every((endpoint) => wechat.requestsTo(endpoint).length > 0))
    const kinds = ['Timeout', 'PIPESERVERWRAP', 'getupdates', 'completions']
    await rig.until(async () => {
      const inUse = (await resourcesOf(rig)).join('\n')
      return kinds.every((kind) => inUse.includes(kind))
    })

    await rig.configure({}, [{ id: 'wechat-queue', disabled: true }])
    await rig.until(() => rig.log().includes('bridge stopped'))
    // The lock is the last thing that the bridge gives back.
    await rig.until(async () => !(await resourcesOf(rig)).join().includes('PIPESERVERWRAP'))
    // The agent is DSH's, and its turn runs on.
    unstuck.open()
    await rig.until(async () => (await resourcesOf(rig)).length === 0, { what: 'nothing to be left' })
    expect(rig.log()).not.toContain('TIMEOUT')

    wechat.switches.stall = {}
    await rig.configure({}, [{ id: 'wechat-queue', disabled: false }])
    expect(await settle(rig)).toEqual(['echo: hello', 'Unstuck.', expect.stringContaining('big.txt')])
  })

  it('waits for no tool that ignores cancellation, and the next bridge goes on', async () => {
    const rig = await startCrashRig({ boot: true, plugins: [OBSTACLES] })
    rig.model.on('hang', call('hang_for_ever'))
    const id = rig.phone.say('hang')
    await rig.until(() => rig.dsh.output.includes('tool hangs'))
    await reload(rig)

    await rig.until(() => rig.log().includes('action=attach'))
    expect(await rig.ask('/status')).toContain('hang_for_ever')
    expect(await rig.ask('/stop')).toContain('Stopped “hang”')
    expect([endOf(rig, id).state, rig.model.prompts]).toEqual(['stopped', ['hang']])
  })
})
