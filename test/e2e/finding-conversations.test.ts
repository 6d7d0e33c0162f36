import { mkdirSync, realpathSync, renameSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, it } from 'vitest'
import { retry, UNRATIONED } from '../support/chat.ts'
import { scratch, startRig } from '../support/e2e.ts'
import { turnAtDesktop, turnFrom } from '../support/remote.ts'

function folder(name) {
  const path = join(realpathSync(scratch()), name)
  mkdirSync(path)
  return path
}

const itemsIn = (list) => list.match(/^\d+\. .*/gm) ?? []

describe.concurrent('finding a conversation', () => {
  it('lists topics and folders, searches, pages, and returns to one as the user’s own', async () => {
    const rig = await startRig(UNRATIONED)
    const first = await turnFrom(rig, '整理 Q3 报表')
    for (let n = 1; n <= 10; n++) {
      await rig.ask('/new')
      await turnFrom(rig, `菜谱第${n}道`)
    }
    const sessionId = await rig.dsh.gui.createSession({ cwd: folder('官网') })
    await turnAtDesktop(rig, sessionId, '改首页')
    await rig.dsh.gui.call('session.rename', { sessionId, title: '首页改版' })

    const page = await rig.ask('/sessions')
    expect(itemsIn(page)).toHaveLength(10)
    expect(page).toMatch(/^1\. 首页改版 · 官网 · .*电脑\n2\. 菜谱第10道 · workspace · .*当前\n.*\/sessions more/s)
    expect(itemsIn(await rig.ask('/sessions more'))).toEqual([
      expect.stringMatching(/^11\. 菜谱第1道/),
      expect.stringMatching(/^12\. 整理 Q3 报表 · workspace · [\d: -]+$/),
    ])
    expect(await rig.ask('/对话 更多')).toContain('没有更多')
    expect(await rig.ask('/sessions 12')).toBe('已回到对话「整理 Q3 报表」。')
    expect(await rig.ask('/current')).toContain('微信里的对话')
    expect(await rig.ask('/model deepseek-v4-pro')).not.toContain('/unbind')
    const returned = { sessionId: first.sessionId, model: 'deepseek-v4-pro' }
    expect(await turnFrom(rig, '接着整理')).toMatchObject({ ...returned, prompts: ['整理 Q3 报表', '接着整理'] })

    await rig.restart()
    expect(await turnFrom(rig, '重启以后')).toMatchObject(returned)
    for (const [words, topic] of [
      ['报表　ｑ３', '整理 Q3 报表'],
      ['官网', '首页改版'],
      ['第7道', '菜谱第7道'],
    ]) {
      expect(itemsIn(await rig.ask(`/sessions ${words}`))).toEqual([expect.stringContaining(`1. ${topic}`)])
    }
    expect(await rig.ask('/sessions 火星')).toContain('没有找到和「火星」')
    await rig.ask('/sessions 1')
    expect((await turnFrom(rig, '少放盐')).prompts).toEqual(['菜谱第7道', '少放盐'])
  })

  it('lists recent folders by number, offers the last conversation in one, and tells if it is gone', async () => {
    const rig = await startRig(UNRATIONED)
    const [blog, shop, site] = ['博客', '网店', '官网'].map(folder)
    await turnAtDesktop(rig, await rig.dsh.gui.createSession({ cwd: site }), '改首页')
    expect(await rig.ask(`/cwd ${blog}`)).not.toContain('上次')
    const { sessionId } = await turnFrom(rig, '写游记')
    await rig.ask(`/cwd ${shop}`)
    await turnFrom(rig, '上新品')

    const items = itemsIn(await rig.ask('/文件夹'))
    expect(items.join()).toContain('官网')
    const number = parseInt(items.find((item) => item.includes('博客')))
    expect(await rig.ask(`/cwd ${number}`)).toMatch(/博客.*「写游记」.*\/sessions 1/s)
    await rig.ask('/sessions 1')
    expect(await turnFrom(rig, '加照片')).toMatchObject({ sessionId, prompts: ['写游记', '加照片'] })
    expect(await rig.ask('/cwd 99')).toContain('设置没有变')
    expect(await rig.ask('/current')).toContain('博客')

    renameSync(blog, `${blog}-旧`)
    expect(await rig.ask('改标题')).toMatch(/博客 找不到了.*\/retry/)
    expect(rig.model.prompts).not.toContain('改标题')
    renameSync(`${blog}-旧`, blog)
    expect((await retry(rig)).at(-1)).toBe('echo: 改标题')
  })
})
