import { describe, expect, it } from 'vitest'
import { bareInvocationOf, COMMANDS, invocationOf, nearestCommand, waitsItsTurn } from '../../lib/commands/table.ts'
import { nativeLine } from '../../lib/dsh/native-commands.ts'
import { numberIn, parseSlash, pickByNumber } from '../../lib/text/slash.ts'

function read(text) {
  const invocation = invocationOf(text)
  return invocation && [invocation.command.name, invocation.argument]
}

describe('a bridge command', () => {
  const stops = [
    '／stop',
    '/STOP',
    ' /stop ',
    '/stop。',
    '/ stop',
    '／ｓｔｏｐ',
    '、stop',
    '/stop！！',
    '/stop…',
    '/stop～',
  ]
  it.each([...stops, '\uFEFF/stop\r\n', '/\u200Bstop\u00A0', '/stop .'])('is found in %j', (text) => {
    expect(read(text)).toEqual(['stop', ''])
  })

  it.each([
    ['/stop all', 'stop', 'all'],
    ['/StopAll', 'stop', 'all'],
    ['/stop-all', 'stop', 'all'],
    ['/stop全部', 'stop', '全部'],
    ['/会话3', 'sessions', '3'],
    ['/会话　３', 'sessions', '３'],
    ['/cancel２。', 'cancel', '2'],
    ['/新会话', 'new', ''],
    ['/重试全部', 'retry', '全部'],
    ['/权限只读', 'permission', '只读'],
    ['/提示词以后都用中文回答，简短些', 'prompt', '以后都用中文回答，简短些'],
    ['/对话周报', 'sessions', '周报'],
    ['/同意482', 'yes', '482'],
    ['/文件夹/Users/me/项目', 'cwd', '/Users/me/项目'],
    ['/文件夹~', 'cwd', '~'],
    ['/插话用pnpm', 'steer', '用pnpm'],
    ['/cwd ~', 'cwd', '~'],
    ['/cwd ..', 'cwd', '..'],
    ['/cwd /Users/Me/工作', 'cwd', '/Users/Me/工作'],
    ['/cwd：D:\\Work', 'cwd', 'D:\\Work'],
    ['/prompt 用中文，Ｂrief！\n第二行', 'prompt', '用中文，Ｂrief！\n第二行'],
  ])('keeps the argument of %j', (text, name, argument) => {
    expect(read(text)).toEqual([name, argument])
  })

  const texts = [
    'stop',
    'please /stop',
    '/',
    '//stop',
    '/stopped',
    '/new2',
    '/frobnicate',
    '/状态怎么样',
    '/constructor',
  ]
  it.each([...texts, '/Users/me/a.txt 看一下', '/help.txt', '/status/index.html', '/new\\a'])(
    'is not in %j',
    (text) => {
      expect(read(text)).toBeUndefined()
    },
  )

  it('answers to each of its names', () => {
    for (const { name, aliases = [] } of COMMANDS) {
      for (const typed of [name, ...aliases]) expect(read(`/${typed}`)).toEqual([name, ''])
    }
  })

  it('waits its turn only if it changes what later messages meet', () => {
    const waiting = COMMANDS.filter((command) => waitsItsTurn({ command, argument: '' })).map(({ name }) => name)
    expect(waiting.sort()).toEqual(['cwd', 'model', 'new', 'permission', 'preset', 'prompt', 'unbind'])
    const waits = (text) => waitsItsTurn(invocationOf(text)!)
    expect(['/sessions 2', '/sessions 周报', '/sessions more'].map(waits)).toEqual([true, false, false])
  })

  it('has a Chinese name, and shares no name with another', () => {
    const names = COMMANDS.flatMap(({ name, aliases }) => [name, ...aliases])
    expect(new Set(names).size).toBe(names.length)
    expect(COMMANDS.filter(({ aliases }) => !/^\p{Script=Han}+$/u.test(aliases[0]))).toEqual([])
  })

  it.each([
    ['停。', 'stop'],
    [' ＳＴＯＰ ', 'stop'],
    ['帮助', 'help'],
    ['停车', undefined],
    ['constructor', undefined],
  ])('may be the bare word %j', (text, name) => {
    expect(bareInvocationOf(text)?.command.name).toBe(name)
  })

  it.each([
    ['stpo', 'stop'],
    ['statsu', 'status'],
    ['retyr', 'retry'],
    ['session', 'sessions'],
    ['停下', '停止'],
    ['translate', undefined],
    ['翻译', undefined],
    ['x', undefined],
  ])('is suggested for /%s: %s', (typed, name) => {
    expect(nearestCommand(typed)).toBe(name)
  })
})

describe('a command of DSH’s', () => {
  const conversation: any = { commands: () => ['plan', 'permission', 'export'].map((name) => ({ name })) }

  it.each([
    ['／PLAN', '/plan'],
    ['/plan Ｏｆｆ。', '/plan off'],
    ['/plan去 Rome，三天。', '/plan 去 Rome，三天。'],
    ['/skill go', undefined],
    ['/plan/a.md', undefined],
  ])('turns %j into %j', (text, line) => {
    expect(nativeLine(text, conversation, true)).toBe(line)
  })

  it('is refused where it cannot work, or to a guest if it reaches beyond the conversation', () => {
    expect(() => nativeLine('/export', conversation, true)).toThrow(expect.objectContaining({ code: 'DESKTOP_ONLY' }))
    expect(() => nativeLine('/permission', conversation, false)).toThrow(
      expect.objectContaining({ code: 'OWNER_ONLY' }),
    )
  })
})

it('passes a huge argument on whole', () => {
  const argument = '。'.repeat(500_000)
  expect(parseSlash(`/prompt ${argument}`)?.argument).toHaveLength(argument.length)
})

it('reads a number as typed, and picks by it from 1', () => {
  expect(['３', ' 3。', '3a', '-3', '1.5', ''].map(numberIn)).toEqual([
    3,
    3,
    undefined,
    undefined,
    undefined,
    undefined,
  ])
  expect(['0', '1', '2', '3'].map((text) => pickByNumber(['a', 'b'], text))).toEqual([undefined, 'a', 'b', undefined])
})
