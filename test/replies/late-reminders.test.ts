import { expect, it } from 'vitest'
import { Replies } from '../../lib/replies/replies.ts'
import { WORDING } from '../../lib/text/wording/index.ts'
import { tempFolder } from '../support/in-process.ts'

const text = '三点到二楼会议室开会，带上打印好的合同、去年的报表和投影仪的转接头'

it.each([
  [1, ''],
  [26 * 60, '（这个定时任务原定 03-01 15:00，晚了 26 小时。）'],
])('a reminder that begins %i minutes late ends in %j, answered or failed', async (minutes, note) => {
  const folder = tempFolder()
  const replies = new Replies({ folder, config: {}, wording: WORDING.zh, isGuest: () => false } as any)
  const due = new Date(2026, 2, 1, 15)
  const at = new Date(due.getTime() + minutes * 60_000).toISOString()
  const lead: any = { since: at, arrival: { kind: 'turn', origin: 'reminder', text, at, dueAt: due.toISOString() } }

  const answer = await replies.answer({ records: [lead], cwd: folder }, { text: '该开会了', presented: [] } as any)
  expect(answer.out![0]!.text).toBe(`该开会了\n\n${note}`.trim())
  const notice = replies.notice([lead], { state: 'failed', stage: 'turn', error: { code: 'SERVER', message: '' } })
  expect(notice.out![0]!.text).toBe(
    `⚠️ 定时任务「${text}」没有完成。模型服务出了故障，请过一会儿发 “继续”。\n${note}`.trim(),
  )
})
