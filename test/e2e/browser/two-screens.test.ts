import { afterAll, expect, it } from 'vitest'
import { closeBrowser, noBrowser, openGui, sees, typeToAgent } from '../../support/browser.ts'
import { UNRATIONED } from '../../support/chat.ts'
import { scratch, startRig } from '../../support/e2e.ts'
import { cardAfter, hears, PROMPTS, reload, reply, status, told } from '../../support/two-screens.ts'

afterAll(closeBrowser)

/** For each kind of prompt: what shows that the page has it, and what to click there in order to agree. */
const ON_PAGE = {
  approval: { sign: '等待审批', clicks: ['允许一次'] },
  question: { sign: '跳过本题', clicks: ['红色', '提交'] },
  plan: { sign: '计划待审', clicks: ['确认执行'] },
}

it.skipIf(noBrowser)('shows each kind of prompt on both screens, and an answer on one settles the other', async () => {
  const rig = await startRig(UNRATIONED)
  await rig.dsh.gui.call('workspace.create', { path: scratch() })
  const page = await openGui(rig.dsh, { language: 'zh' })
  const visible = (text) => page.getByText(text, { exact: true }).filter({ visible: true })
  await typeToAgent(page, '在电脑上开始')
  await sees(page, 'echo: 在电脑上开始')
  await reply(rig, '/sessions', '1. ')
  await reply(rig, '/sessions 1', '已接上')

  for (const origin of ['微信', '电脑']) {
    for (const [kind, { step, word, result }] of Object.entries(PROMPTS)) {
      for (const side of ['手机', '页面']) {
        const [text, { sign, clicks }] = [`${origin}发起${side}回答 ${kind}`, ON_PAGE[kind]]
        rig.model.on(text, step, ({ toolResults }) => `${text} 的结果：${toolResults.join()}`)
        if (kind === 'plan') await reply(rig, '/plan', /plan/i)
        await cardAfter(rig, async () => {
          if (origin === '微信') return rig.phone.say(text)
          await typeToAgent(page, text)
          await visible(sign).last().waitFor()
          // Writing from the phone is what makes it follow the desktop's turn.
          return status(rig)
        })
        await visible(sign).last().waitFor()
        // An answer at the desktop is reported only by a bridge that runs, which shows the card again.
        if (kind === 'approval') await (side === '页面' ? cardAfter(rig, () => reload(rig)) : reload(rig))
        const notes = told(rig, '已在电脑上处理').length
        if (side === '手机') rig.phone.say(word)
        else for (const label of clicks) await visible(label).last().click()
        expect(await hears(rig, `${text} 的结果`)).toContain(result)
        await sees(page, `${text} 的结果`)
        await rig.until(async () => (await visible(sign).count()) === 0)
        expect(told(rig, '已在电脑上处理').length - notes).toBe(side === '页面' ? 1 : 0)
      }
    }
  }
  await page.close()
})
