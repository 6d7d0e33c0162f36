import { readFileSync } from 'node:fs'
import { expect, it } from 'vitest'
import { refusedNames } from '../../lib/cli/env-file.ts'

const BOOT = new URL('../host/node_modules/@deepseek-ai/dsh-app-boot/lib/index.js', import.meta.url)

it('knows every name that the pinned DSH refuses in a .env file, and no harmless one', () => {
  const lists = readFileSync(BOOT, 'utf8').match(/const BOOTSTRAP_(NAMES|PREFIXES) = [^\]]+/g)!
  const refused = lists.join().match(/(?<=")\w+(?=")/g)!
  expect(refused).toEqual(expect.arrayContaining(['NO_PROXY', 'DSH_']))
  const names = [...refused, 'DEEPSEEK_API_KEY', 'NODE_ENV', 'MY_PATH']
  const { byAll, byOlder } = refusedNames({ path: '', values: Object.fromEntries(names.map((name) => [name, ''])) })
  expect([...byAll, ...byOlder].sort()).toEqual(refused.sort())
  expect(byOlder).toEqual(expect.arrayContaining(['HTTP_PROXY', 'HTTPS_PROXY', 'ALL_PROXY', 'NO_PROXY']))
})
