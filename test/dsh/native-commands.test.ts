import { expect, it } from 'vitest'
import { goalControlIn, nativeLine } from '../../lib/dsh/native-commands.ts'

const conversation = { commands: () => ['goal', 'plan', 'compact'].map((name) => ({ name, description: '' })) }
const lineOf = (text) => nativeLine(text, conversation, true)

it.each([
  ['/goal', ['/目标 状态', '/目标查看', '/goal STATUS', '/目标 查看进度', '/目标 帮助', '/目标 当前', '/目标？']],
  [
    '/goal pause',
    ['/目标 停止', '/goal stop', '/目标 关闭', '/目标 暂停一下。', '/目标停止目标', '/goal stop the goal'],
  ],
  ['/goal resume', ['/目标 恢复', '/目标 继续吧', '/goal ｃｏｎｔｉｎｕｅ']],
  ['/goal clear', ['/目标 取消', '/goal cancel', '/目标 删除这个目标']],
  ['/goal', ['/目标 怎么样了？', '/目标 做完了吗', '/目标 现在做到哪了']],
  ['/goal pause', ['/目标 暂停 全部', '/goal stop all', '/目标 先暂停执行']],
  ['/goal resume', ['/目标 继续执行', '/目标 继续做下去吧', '/目标 恢复任务']],
  ['/goal clear', ['/目标 不做了', '/目标 算了吧', '/目标 取消所有目标']],
  ['/goal edit 写月报', ['/目标 修改 写月报', '/目标 修改：写月报', '/goal EDIT 写月报']],
  ['/goal 修改简历', ['/目标 修改简历']],
  ['/goal 取消订阅', ['/目标 取消订阅']],
  ['/goal stop the server', ['/goal stop the server']],
  ['/plan off', ['/计划 退出', '/计划 取消', '/计划 停止', '/plan exit', '/计划 退出计划模式', '/plan OFF']],
  ['/plan', ['/计划 开启', '/plan on']],
  ['/plan 退出登录的流程', ['/计划 退出登录的流程']],
])('gives DSH %s for %j', (line, spellings) => {
  expect(spellings.map(lineOf)).toEqual(spellings.map(() => line))
})

it('does not enter plan mode for a question about it', () => {
  expect(() => lineOf('/计划 状态')).toThrow(expect.objectContaining({ code: 'PLAN_USAGE' }))
})

it('tells a command about a goal from one that sets a new one', () => {
  const typed = ['/目标', '/目标 停止', '/goal edit more tests', '/目标 写周报', '/计划 停止']
  expect(typed.map(goalControlIn)).toEqual(['show', 'pause', 'edit', undefined, undefined])
})
