import { readFile, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { expect, it, onTestFinished } from 'vitest'
import { Link } from '../../lib/wechat/link.ts'
import { readConfig } from '../../lib/config.ts'
import { readMessage } from '../../lib/protocol/inbound.ts'
import { Cursors } from '../../lib/store/cursors.ts'
import { Log } from '../../lib/store/log.ts'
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

it('makes one attempt at an upload, and tells the outbox when the network is down', async () => {
  const { wechat, link, path } = await linked()
  await writeFile(path, 'report')
  expect(link.carrier!.isOffline).toBe(false)
  await wechat.close()
  await eventually(() => expect(link.carrier!.isOffline).toBe(true))
  const upload = link.carrier!.upload({ name: 'a.txt', path }, wechat.phone.userId, never)
  await expect(upload).rejects.toMatchObject({ code: 'network' })
})
