import { homedir } from 'node:os'
import { expect, it } from 'vitest'
import { readSetup } from '../../lib/welink/settings.ts'

const base = { baseUrl: 'http://127.0.0.1:8088', tokenFile: '/token' }

it.each([undefined, null, {}, { baseUrl: '', tokenFile: null }])('is off with %j', (config) => {
  expect(readSetup(config, { WELINK_URL: ' ' })).toBeUndefined()
})

it('is closed by default', () => {
  expect(readSetup(base, {}).settings).toEqual({
    ...base,
    allowedConversations: [],
    allowMessages: false,
    allowedHttpHosts: [],
    maxItems: 30,
    maxContentChars: 500,
    maxResponseBytes: 2_097_152,
    timeoutMs: 15_000,
  })
})

it('takes the environment, and a setting over it', () => {
  const env = {
    WELINK_URL: ' HTTP://NAS.test:8088/ ',
    WELINK_TOKEN_FILE: '~/token',
    WELINK_ALLOW_MESSAGES: '1',
    WELINK_ALLOWED_CONVERSATIONS: '[" a "]',
    WELINK_ALLOWED_HTTP_HOSTS: '["Nas.test"]',
  }
  expect(readSetup(undefined, env).settings).toMatchObject({
    baseUrl: 'http://nas.test:8088',
    tokenFile: `${homedir()}/token`,
    allowMessages: true,
    allowedConversations: ['a'],
  })
  const config = { ...base, allowMessages: false, allowedConversations: [] }
  expect(readSetup(config, env).settings).toMatchObject(config)
})

it.each(['http://localhost:1', 'http://[::1]:1', 'https://nas.test'])('sends the token to %s', (baseUrl) => {
  expect(readSetup({ ...base, baseUrl }, {}).settings.baseUrl).toBe(baseUrl)
})

it.each([
  [{ baseUrl: undefined }, 'baseUrl (or WELINK_URL) must be'],
  [{ baseUrl: '127.0.0.1:8088' }, 'baseUrl'],
  [{ baseUrl: 'http://127.0.0.1/api' }, 'no path'],
  [{ baseUrl: 'http://me:secret@127.0.0.1' }, 'baseUrl'],
  [{ baseUrl: 'http://127.0.0.1/?token=secret' }, 'baseUrl'],
  [{ baseUrl: 'http://nas.test', allowedHttpHosts: ['other.test'] }, 'allowedHttpHosts'],
  [{ baseUrl: 'http://127.0.0.1.nas.test' }, 'unencrypted'],
  [{ tokenFile: 'secret' }, 'absolute path'],
  [{ token: 'secret' }, '"token" is not a setting'],
  [{ allowMessages: 'no' }, 'true or false'],
  [{ allowedConversations: 'a' }, 'a list'],
  [{ allowedConversations: ['长'.repeat(43)] }, '128 bytes'],
  [{ allowedConversations: Array(101).fill('a') }, 'up to 100'],
  [{ maxItems: 101, timeoutMs: 999 }, 'from 1 to 100. timeoutMs'],
  [{ maxContentChars: 20.5 }, 'maxContentChars'],
  [{ maxResponseBytes: 1023 }, 'maxResponseBytes'],
])('names the problem, and no value, in case %#', (change, hint) => {
  const { problem } = readSetup({ ...base, ...change }, {})
  expect(problem).toContain(hint)
  expect(problem).not.toContain('secret')
})

it('names a bad variable, and a config that is no map', () => {
  expect(readSetup(base, { WELINK_ALLOWED_CONVERSATIONS: 'a,b' }).problem).toContain('WELINK_ALLOWED_CONVERSATIONS')
  expect(readSetup(base, { WELINK_ALLOW_MESSAGES: 'maybe' }).problem).toContain('WELINK_ALLOW_MESSAGES')
  expect(readSetup('on', {}).problem).toContain('map of settings')
})
