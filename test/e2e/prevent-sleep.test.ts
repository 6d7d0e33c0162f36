import { expect, it } from 'vitest'
import { call, scratch, startRig } from '../support/e2e.ts'
import { exchange, turnFrom } from '../support/remote.ts'
import { noStandIns, sleepInhibitors } from '../support/sleep-inhibitors.ts'

it.skipIf(noStandIns)('keeps the computer awake only if asked, and only while the bridge runs', async () => {
  const { PATH, holding, started } = sleepInhibitors(scratch())
  const rig = await startRig({ env: { PATH } })
  await turnFrom(rig, '你好')
  expect(started()).toEqual([])

  await rig.configure({ preventSleep: true })
  await rig.until(() => holding() === 1)
  rig.model.on('关掉', call('wechat_bridge', { action: 'stop' }))
  await exchange(rig.phone, '关掉')
  await rig.until(() => holding() === 0)

  await rig.configure({ busyNoticeMs: 0 })
  await rig.until(() => holding() === 1)
  await rig.kill()
  await rig.until(() => holding() === 0)
  expect(started()).toHaveLength(2)
})
