import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { startRig } from '../support/e2e.ts'
import { cli, panelOf } from '../support/panel.ts'

const path = new URL('../support/rival-plugin.mjs', import.meta.url)

describe.concurrent('beside a plugin that has taken one of its names', () => {
  test('a plugin that cannot load says why in the panel, the log, the file and the command line', async () => {
    const rig = await startRig({ plugins: [{ path, config: { takes: 'service' } }], config: { language: 'en' } })
    const file = join(rig.dataDir, 'startup-error.txt')
    await rig.until(() => existsSync(file) && rig.log().includes('ERROR plugin not loaded'))

    expect(readFileSync(file, 'utf8')).toMatch(/could not start.*wechatQueue/)
    await expect(panelOf(rig).overview()).rejects.toThrow(/^not-loaded .*wechatQueue/)
    expect(await cli(rig.home, ['status'])).toMatchObject({ code: 1, stdout: expect.stringContaining('wechatQueue') })
  })

  test('a tool of the same name costs only that tool', async () => {
    const rig = await startRig({ plugins: [{ path, config: { takes: 'tool' } }] })
    expect(await rig.ask('hello')).toBe('echo: hello')
    expect(rig.model.requests[0]!.tools).toContain('wechat_bridge')
    await rig.until(() => rig.log().includes('ERROR tool not added tool=wechat_notify'))
  })
})
