import { describe, expect, it } from 'vitest'
import { call, startRig } from '../support/e2e.ts'
import { turnAtDesktop } from '../support/remote.ts'

const ANN = 'o9Ann@im.wechat'
const TOOLS = ['schedule_create', 'schedule_delete', 'schedule_list']
const USERS_OWN = { insert: [{ id: 'schedule', name: '@deepseek-ai/dsh-schedule' }] }

const reminderTools = ({ tools }) => tools.filter((name) => name.startsWith('schedule_')).sort()
const reminded = (rig) => rig.model.requests.filter(({ prompt }) => prompt.includes('喝水'))

async function remind(rig, seconds) {
  rig.model.on('喝水', '该喝水了')
  rig.model.on('提醒我', call('schedule_create', { prompt: '喝水', after_seconds: seconds }), '好的')
  expect(await rig.ask('稍后提醒我')).toContain('好的')
  return rig.model.requests.find(({ prompt }) => prompt.includes('提醒我'))
}

describe.concurrent("DSH's scheduler on a host that ships it unmounted", () => {
  it("reminds the owner on the phone, and is in nobody else's conversation", async () => {
    const rig = await startRig({ config: { allowFrom: [ANN] } })
    expect(reminderTools(await remind(rig, 1))).toEqual(TOOLS)
    await rig.phone.waitFor('该喝水了')
    expect(reminded(rig)).toHaveLength(1)

    rig.wechat.phoneOf(ANN).say('a guest')
    expect(reminderTools(await rig.model.waitFor('a guest'))).toEqual([])
    expect(reminderTools(await turnAtDesktop(rig, await rig.dsh.gui.createSession(), 'at the desk'))).toEqual([])
  })

  it('keeps a reminder through a restart, and leaves the conversation whole when the plugin goes', async () => {
    const rig = await startRig()
    const { sessionId } = await remind(rig, 3600)
    const setEnabled = (isOn) => rig.configure({}, [{ id: 'wechat-queue', disabled: !isOn }])
    await rig.stop()
    await setEnabled(false)
    await rig.start()
    await rig.dsh.gui.open(sessionId)
    expect(reminderTools(await turnAtDesktop(rig, sessionId, 'without the plugin'))).toEqual([])

    await setEnabled(true)
    rig.model.on('what is pending', call('schedule_list'), ({ toolResults }) => toolResults.join())
    expect(await rig.ask('what is pending')).toContain('喝水')

    await setEnabled(false)
    expect(reminderTools(await turnAtDesktop(rig, sessionId, 'unloaded again'))).toEqual([])
  })

  it.each(['before the start', 'while DSH runs'])('gives way to one that the user mounts %s', async (when) => {
    const rig = await startRig({ patches: when === 'before the start' ? [USERS_OWN] : [] })
    if (when === 'while DSH runs') await rig.configure({}, [USERS_OWN])
    expect(reminderTools(await remind(rig, 1))).toEqual(TOOLS)
    await rig.phone.waitFor('该喝水了')
    expect(reminded(rig)).toHaveLength(1)
    expect(rig.log() + rig.dsh.output).not.toContain('reminders not offered')
  })
})
