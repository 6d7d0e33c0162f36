import { execFileSync, spawnSync } from 'node:child_process'
import { readdirSync, readFileSync } from 'node:fs'
import { join, relative } from 'node:path'
import { expect, it } from 'vitest'
import { tempFolder } from '../support/in-process.ts'
import { toPowerShell } from '../support/shell.ts'

const powerShell = ['pwsh', 'powershell'].find(
  (program) => String(spawnSync(program, ['-NoProfile', '-Command', '6 * 7']).stdout).trim() === '42',
)

it.runIf(powerShell).each([
  ['true', '', {}],
  ['echo $((6 * 7))', '42', {}],
  ['echo once >> log; echo once >> log; sleep 0.1; echo TWO WORDS', 'TWO WORDS', { log: 'once\nonce\n' }],
  ['mkdir out && printf 完成 > out/报告.txt', '', { 'out/报告.txt': '完成' }],
  ['mkdir -p out; mkdir -p out; echo t-1 > out/a', '', { 'out/a': 't-1\n' }],
  ['touch go; until [ -e go ]; do sleep 0.05; done', '', { go: '' }],
  ['echo $$ > pid.new; mv pid.new pid; exec sleep 0', '', { pid: expect.stringMatching(/^\d+\n$/) }],
])('PowerShell does what bash would for: %s', (command, output, files) => {
  const cwd = tempFolder()
  const printed = execFileSync(powerShell, ['-NoProfile', '-Command', toPowerShell(command)], { cwd, encoding: 'utf8' })
  const made = readdirSync(cwd, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => join(parentPath, name))
    .map((path) => [relative(cwd, path).replaceAll('\\', '/'), readFileSync(path, 'utf8')])
  expect([printed.trim(), Object.fromEntries(made)]).toEqual([output, files])
})
