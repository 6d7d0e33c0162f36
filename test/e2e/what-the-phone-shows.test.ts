import { globSync } from 'node:fs'
import { describe, expect, it } from 'vitest'
import { bash, type Rig, startRig } from '../support/e2e.ts'
import { place } from '../support/media.ts'

/** Has the agent take these steps, and gives the text and the files' names that the phone then shows. */
async function shownOf(rig: Rig, ...steps) {
  const after = rig.phone.bubbles.length
  const prompt = `request ${after}.`
  rig.model.on(prompt, ...steps)
  rig.phone.say(prompt)
  await rig.phone.waitFor(() => true, { after })
  await rig.until(() => globSync('outbox/*', { cwd: rig.dataDir }).length === 0)
  const bubbles = rig.phone.bubbles.slice(after)
  return {
    screen: bubbles.flatMap(({ screen }) => screen ?? []).join('\n'),
    files: bubbles.flatMap(({ name }) => name ?? []),
  }
}

describe.concurrent('the phone', () => {
  it('shows the words and figures that were written, and nothing that was meant for a desktop', async () => {
    const rig = await startRig()
    const exact = ['总价=单价*数量*折扣', 'sales_2026_q3_final.csv', '__init__.py', 'D:\\a_b\\*.txt', 'Map<K,V>']
    expect((await shownOf(rig, exact.join('\n'))).screen).toBe(exact.join('\n'))
    expect((await shownOf(rig, '剩余<10%时**不要**重启')).screen).toBe('剩余＜10%时不要重启')

    const card = '```action-card\n{"action":"open","title":"打开设置"}\n```'
    const answer = `<think>用户想要图</think>\n好了<br>![走势](/srv/my_own_chart.png)\n\n${card}`
    expect((await shownOf(rig, answer)).screen.split('\n')).toEqual([
      '好了',
      '走势 (my_own_chart.png)',
      '打开设置',
      expect.stringContaining('/srv/my_own_chart.png 没有随消息发送'),
    ])
    expect(rig.model.requests.map(({ system }) => system).join()).toMatch(/LaTeX[^]*copy in[^]*this_session/)
  })

  it('gets the files that were meant, once, and not too many', async () => {
    const rig = await startRig()
    for (const path of ['app/.git/config', 'app/.env', 'app/old.txt', '周报.xlsx'])
      place(rig, `deliverables/${path}`, 'x')
    expect((await shownOf(rig, '这是周报.xlsx')).files).toEqual(['周报.xlsx'])
    const write = bash('echo x > deliverables/app/new.txt')
    expect((await shownOf(rig, write, '改了 config 和 .env，old.txt 换成 new.txt')).files).toEqual(['new.txt'])

    await rig.kill()
    await rig.start()
    expect((await shownOf(rig, '好的，不再发送 周报.xlsx 了')).files).toEqual([])
    expect((await shownOf(rig, '再发一次 deliverables/周报.xlsx')).files).toEqual(['周报.xlsx'])
    place(rig, 'deliverables/周报.xlsx', 'y')
    expect((await shownOf(rig, '周报.xlsx 改好了')).files).toEqual(['周报.xlsx'])

    const names = Array.from({ length: 60 }, (_, index) => `p${index}.txt`)
    for (const name of names) place(rig, `deliverables/${name}`, name)
    expect(await shownOf(rig, names.join(' '))).toEqual({
      screen: expect.stringContaining('还有 52 个没发'),
      files: names.slice(0, 8),
    })
  })
})
