import { homedir } from 'node:os'
import { join, resolve } from 'node:path'
import * as fc from 'fast-check'
import { describe, expect, it } from 'vitest'
import { matchHostNames, readConfig } from '../lib/config.ts'

const DATA = resolve('/data')
const read = (given) => readConfig(given, DATA)
const DEFAULTS = read(undefined).config
const [A, B] = ['aB1@im.wechat', 'b-2@im.wechat']

describe('readConfig', () => {
  it('has the documented defaults', () => {
    expect(read(null)).toEqual({
      problems: [],
      config: {
        enabled: true,
        cwd: join(DATA, 'workspace'),
        permission: 'workspace-write',
        deliverTimeoutMs: 600_000,
        turnTimeoutMs: 600_000,
        turnMaxMs: 14_400_000,
        promptTimeoutMs: 600_000,
        staleAfterMs: 7_200_000,
        followUps: 'queue',
        waitNoticeMs: 10_000,
        queueAckText: '',
        busyNoticeMs: 90_000,
        progressNoticeMs: 300_000,
        mergeWindowMs: 3000,
        sendIntervalMs: 1500,
        sendBudget: 10,
        bubbleChars: 2000,
        maxAttachmentBytes: 209_715_200,
        retentionDays: 30,
        allowFrom: [],
        language: 'zh',
        preventSleep: false,
        baseUrl: 'https://ilinkai.weixin.qq.com',
        cdnBaseUrl: 'https://novac2c.cdn.weixin.qq.com/c2c',
      },
    })
  })

  it.each([
    ['enabled', 'No', false],
    ['preventSleep', 'ＴＲＵＥ', true],
    ['turnTimeoutMs', '1,200,000', 1_200_000],
    ['turnTimeoutMs', ' ３００００ ', 30_000],
    ['progressNoticeMs', 0, 0],
    ['agentPreset', '', undefined],
    ['model', null, undefined],
    ['cwd', '～／工作', join(homedir(), '工作')],
    ['cwd', `“${resolve('/my work')}”`, resolve('/my work')],
    ['owner', ` “${A}” `, A],
    ['allowFrom', A, [A]],
    ['allowFrom', `${A}，${B}，`, [A, B]],
    ['allowFrom', [`${A}、${B}`, null], [A, B]],
    ['allowFrom', `【${A}；${B}】`, [A, B]],
    ['language', 'en-US', 'en'],
    ['language', 'English', 'en'],
    ['language', '中文', 'zh'],
    ['queueAckText', '收到，稍等！ ', '收到，稍等！'],
    ['baseUrl', 'http://127.0.0.1:9', 'http://127.0.0.1:9'],
  ])('reads %s: %j', (key, given, value) => {
    expect(read({ [key]: given })).toEqual({ problems: [], config: { ...DEFAULTS, [key]: value } })
  })

  it('takes a key in any letter case', () => {
    expect(read({ BaseURL: 'https://a.test' }).config.baseUrl).toBe('https://a.test')
  })

  it.each([
    ['enabled', 'maybe', 'true or false'],
    ['turnTimeoutMs', '10m', 'from 100 to'],
    ['turnTimeoutMs', '1,5', 'whole number'],
    ['turnMaxMs', 2 ** 31, 'to 2147483647'],
    ['sendIntervalMs', 1.5, 'whole number'],
    ['retentionDays', 0, 'from 1 to'],
    ['cwd', 'relative/folder', 'absolute path'],
    ['cwd', `${resolve('/')}\notes`, 'double quotes'],
    ['owner', 'my nickname', 'abc@im.wechat'],
    ['allowFrom', [A, '*'], 'abc@im.wechat'],
    ['language', 'fr', 'zh, en'],
    ['baseUrl', 'http://a.test', 'https://'],
  ])('refuses %s: %j, naming the key, the value and what is allowed', (key, given, allowed) => {
    const { problems } = read({ LANGUAGE: 'en', [key]: given })
    expect(problems).toEqual([expect.stringContaining(`${key} cannot be ${JSON.stringify(given)}`)])
    expect(problems[0]).toContain(allowed)
  })

  it('says what a misspelt key may have meant', () => {
    expect(read({ turn_timeout_ms: 5, colour: 'red' }).problems).toEqual([
      '没有 turn_timeout_ms 这个配置项（值为 5）。是想写 turnTimeoutMs 吗？',
      expect.stringMatching(/colour.*"red".*enabled, cwd, .*cdnBaseUrl/),
    ])
  })

  it('explains the line that a full-width colon leaves behind', () => {
    expect(read('language：en').problems).toEqual([expect.stringMatching(/language：en.*英文冒号/)])
  })

  it.each([{ botToken: 'hunter2' }, { baseUrl: 'http://me:hunter2@a.test' }, 'token：hunter2'])(
    'keeps the secret in %j out of its reason',
    (given) => expect(read(given).problems).toEqual([expect.not.stringContaining('hunter2')]),
  )

  it('never throws, and gives each problem on one line', async () => {
    const key = fc.oneof(fc.constantFrom(...Object.keys(DEFAULTS)), fc.string())
    await fc.assert(
      fc.property(fc.oneof(fc.jsonValue(), fc.dictionary(key, fc.jsonValue())), (given) => {
        expect(read(given).problems.join()).not.toContain('\n')
      }),
      { seed: 1, numRuns: 300 },
    )
  })
})

describe('matchHostNames', () => {
  const given = read({ language: 'en', permission: 'READ-ONLY', agentPreset: 'wizard', provider: 'acme' }).config

  it('spells names as the host does, and lists what it has for one that it lacks', () => {
    const { config, problems } = matchHostNames(given, { permission: ['read-only'], agentPreset: ['standard', 'code'] })
    expect(config.permission).toBe('read-only')
    expect(problems).toEqual(['The setting agentPreset cannot be "wizard". Allowed: standard, code.'])
  })
})
