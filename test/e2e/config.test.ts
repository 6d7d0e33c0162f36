import { existsSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { expect, it } from 'vitest'
import { logged } from '../support/chat.ts'
import { startRig } from '../support/e2e.ts'
import { textAt } from '../support/files.ts'

it('stays off with a clear reason while the config is wrong, and starts once it is mended', async () => {
  const rig = await startRig({ config: { turnTimeoutMs: '10 分钟' } })
  const path = join(rig.dataDir, 'startup-error.txt')
  const reason = () => textAt(path) ?? ''
  async function expectReason(pattern: RegExp) {
    await rig.until(() => pattern.test(reason()), { what: String(pattern) })
    await logged(rig, pattern)
  }
  rig.phone.say('patient')

  await expectReason(/配置项 turnTimeoutMs 的值 \W+10 分钟\W+不可用。允许：100 到 \d+ 的整数/)
  if (process.platform !== 'win32') expect(statSync(path).mode & 0o777).toBe(0o600)

  await rig.configure({ language: 'en', turnTimeoutMs: undefined, permision: 'read-only', token: 'hunter2' })
  await expectReason(/no setting permision \(given as \W+read-only\W+\)\. Did you mean permission\?/)
  expect(reason() + rig.log()).not.toContain('hunter2')

  const unknown = { permission: 'root', agentPreset: 'wizard', provider: 'acme' }
  await rig.configure({ permision: undefined, token: undefined, ...unknown })
  await expectReason(/permission cannot be \W+root.*read-only.*wizard.*standard.*acme.*deepseek-official/s)

  const file = join(rig.home, 'profiles/desktop/package.json')
  await rig.configure({ permission: undefined, agentPreset: '', provider: undefined, cwd: file })
  await expectReason(/cwd cannot be .*package\.json/)
  expect(rig.wechat.requests).toEqual([])

  await rig.configure({ cwd: '~/微信 工作区' })
  await rig.phone.waitFor('echo: patient')
  await rig.until(() => !existsSync(path))
  expect(await rig.ask('/status')).toContain(join(rig.home, 'user', '微信 工作区'))
  expect(rig.processes).toHaveLength(1)
})
