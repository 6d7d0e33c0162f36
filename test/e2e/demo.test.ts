import { execFile } from 'node:child_process'
import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { expect, onTestFinished, test } from 'vitest'
import { scratch } from '../support/e2e.ts'
import { ROOT } from '../support/host.ts'
import { startModel } from '../support/model.ts'

/** Pipes `input` to the demo, and gives the conversation that it printed before it ended by itself. */
async function demo(dir: string, input: string, env = {}) {
  const run = promisify(execFile)(process.execPath, ['tools/demo/main.ts', '--dir', dir, '--language', 'en'], {
    cwd: ROOT,
    env: { ...process.env, FORCE_COLOR: '0', DEEPSEEK_API_KEY: '', ...env },
  })
  onTestFinished(() => void run.child.kill())
  run.child.stdin!.end(input)
  const { stdout } = await run
  return stdout.slice(stdout.indexOf('you › '))
}

test('piped lines are answered, a tool runs, and /status and /stop reach a slow task', async () => {
  const dir = scratch()
  const shown = await demo(dir, '你好\r\n\r\nnote\nslow\n/status\n/stop\nbye')

  expect(shown).toMatch(/^you › 你好\n[^]*echo: 你好\n/)
  expect(shown).toContain('I used the write tool')
  expect(shown).not.toContain('Writing a note')
  const note = readdirSync(join(dir, 'workspace')).find((name) => name.startsWith('note-'))!
  expect(readFileSync(join(dir, 'workspace', note), 'utf8')).toBe('Written from WeChat.\n')
  expect(shown).toMatch(/you › \/status\n[^]*bot › [^]*you › bye\n[^]*echo: bye\n$/)
  expect(shown).not.toMatch(/echo: \/|Done\./)
})

test('with DEEPSEEK_API_KEY the configured model answers, and a second run starts afresh', async () => {
  const model = await startModel()
  onTestFinished(() => model.close())
  model.on('note', 'Not the demo script.')
  const env = { DEEPSEEK_API_KEY: 'key', DEEPSEEK_BASE_URL: model.baseUrl, DEEPSEEK_SEARCH_BASE_URL: model.baseUrl }
  const dir = scratch()

  expect(await demo(dir, 'note\n', env)).toBe('you › note\nbot › Not the demo script.\n')
  expect(await demo(dir, 'again\n', env)).toBe('you › again\nbot › echo: again\n')
  expect(model.requests.at(-1)!.prompts).toEqual(['again'])
})
