// `node tools/screenshots.ts`: renews the pictures of the panel in docs/, from the real DSH with a scripted model.
import { join } from 'node:path'
import { closeBrowser, openGui } from '../test/support/browser.ts'
import { png } from '../test/support/media.ts'
import { bash } from '../test/support/model.ts'
import { openPanel } from '../test/support/panel-page.ts'
import { panelOf } from '../test/support/panel.ts'
import { startRig } from '../test/support/rig.ts'

const SCENES = {
  en: {
    file: 'panel.png',
    title: 'WeChat',
    sum: 'Add up these sales by region',
    sales: 'sales-march.csv',
    photo: 'What does this sign say?',
    task: 'Tidy up my Downloads folder',
    why: 'To move 14 invoices out of Downloads',
    next: 'Then remind me of the dentist at 4',
  },
  zh: {
    file: 'panel.zh.png',
    title: '微信',
    sum: '按地区汇总一下销售额',
    sales: '三月销售.csv',
    photo: '这块牌子上写的是什么？',
    task: '帮我整理一下「下载」文件夹',
    why: '要把 14 张发票移出「下载」文件夹',
    next: '然后提醒我四点看牙',
  },
}

for (const language of ['en', 'zh'] as const) {
  const scene = SCENES[language]
  const rig = await startRig({ login: false, config: { language } })
  try {
    await panelOf(rig).logIn()
    const { phone, model } = rig
    const approval = { sandbox_permissions: 'danger-full-access', justification: scene.why }
    model.on(() => true, { text: 'OK', delayMs: 1800 })
    model.on(scene.task, bash('mv ~/Downloads/invoice-*.pdf ~/Documents/Invoices/', approval))
    phone.sendFile(scene.sales, 'region,sales')
    await rig.ask(scene.sum)
    phone.sendImage(png(0))
    await rig.ask(scene.photo)
    await rig.ask(scene.task)
    phone.say(scene.next)

    const page = await openGui(rig.dsh, { language })
    const { panel, row } = await openPanel(page, scene.title)
    await panel.getByRole('region').getByRole('button').last().click({ trial: true })
    await row(new RegExp(scene.sum)).waitFor()
    await panel.getByRole('heading').first().scrollIntoViewIfNeeded()
    await page.mouse.move(0, 0)
    await page.getByRole('dialog').screenshot({
      path: join(import.meta.dirname, '../docs', scene.file),
      style: '[role=dialog] { border-radius: 0 !important }',
    })
    await page.close()
  } finally {
    await rig.close()
  }
}
await closeBrowser()
