import { readFile, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { expect, it, onTestFinished } from 'vitest'
import { Link } from '../../lib/wechat/link.ts'
import { readConfig } from '../../lib/config.ts'
import { readMessage } from '../../lib/protocol/inbound.ts'
import { Cursors } from '../../lib/store/cursors.ts'
import { Log, tailLog } from '../../lib/store/log.ts'
import { eventually, fakeWeChat, never, tempFolder } from '../protocol/harness.ts'

async function linked() {
  const folder = await tempFolder()
  const wechat = await fakeWeChat()
  const { config } = readConfig({ baseUrl: wechat.baseUrl, cdnBaseUrl: wechat.cdnBaseUrl }, folder)
  expect([config.baseUrl, config.cdnBaseUrl]).toEqual([wechat.baseUrl, wechat.cdnBaseUrl])
  const log = new Log(folder)
  const link = new Link(config, await Cursors.open(folder), log)
  const messages: any[] = []
  const receive = async (batch) => void messages.push(...batch.messages.map(({ raw }) => readMessage(raw)))
  const logIn = (account = wechat.account) => link.connect(account, { receive, changed() {} })
  onTestFinished(() => link.disconnect().then(() => log.flushed()))
  await logIn()
  return { wechat, folder, link, logIn, messages, path: join(folder, 'file') }
}

it('lets a download run on through a logout and a new login', async () => {
  const { wechat, link, logIn, messages, path } = await linked()
  const slow = Promise.withResolvers<void>()
  wechat.phone.sendVideo('a video of more than one block', { hold: slow.promise })
  const download = link.download(await eventually(() => messages[0].attachments[0]), path, never)
  await wechat.waitForRequest('download')
  await link.disconnect()
  wechat.rebind()
  await logIn()
  slow.resolve()
  await download
  expect(await readFile(path, 'utf8')).toBe('a video of more than one block')
  expect(wechat.requestsTo('download')).toHaveLength(1)
})

it('begins an upload anew after a new login to the same bot', async () => {
  const { wechat, link, logIn, path } = await linked()
  const to = wechat.phone.userId
  await writeFile(path, 'report')
  wechat.phone.say('send it')
  wechat.switches.stall = { upload: 'headers' }
  const upload = link.carrier!.upload({ name: 'a.txt', path, source: path, size: 6 }, to, never)
  await wechat.waitForRequest('upload')
  wechat.switches.stall = {}
  await logIn()
  await link.carrier!.send({ to, clientId: 'one', item: await upload }, never)
  expect(wechat.phone.bubbles).toMatchObject([{ name: 'a.txt', bytes: Buffer.from('report') }])
})

it('holds an upload until an outage is over', async () => {
  const { wechat, folder, link, path } = await linked()
  const to = wechat.phone.userId
  await writeFile(path, 'report')
  wechat.phone.say('send it')
  await wechat.close()
  await eventually(() => expect(link.health?.state).toBe('offline'))
  const upload = link.carrier!.upload({ name: 'a.txt', path, source: path, size: 6 }, to, never)
  await eventually(async () => expect(await tailLog(folder, 1, 'upload-interrupted')).toHaveLength(1))
  await wechat.reopen()
  await link.carrier!.send({ to, clientId: 'one', item: await upload }, never)
  expect(wechat.phone.bubbles).toMatchObject([{ name: 'a.txt', bytes: Buffer.from('report') }])
})
