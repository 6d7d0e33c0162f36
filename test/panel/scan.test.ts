import { expect, it, onTestFinished, vi } from 'vitest'
import { Scan } from '../../lib/panel/scan.ts'
import { eventually, fakeWeChat } from '../protocol/harness.ts'

vi.mock('../../lib/protocol/timings.ts', async (original) => {
  const timings = await original<any>()
  return { ...timings, TIMINGS: { ...timings.TIMINGS, login: 1500, loginPause: 10, longestLoginRetry: 20 } }
})

async function deadLogin() {
  const wechat = await fakeWeChat()
  const connection = { state: 'logged-out' }
  const control: any = {
    config: { baseUrl: wechat.baseUrl },
    accounts: { current: wechat.account, state: 'stored' },
    bridge: { view: { guests: () => ({ trusted: [] }), vitals: () => ({ connection }) } },
  }
  const log: any = { warn: vi.fn() }
  const scan = new Scan(control, log)
  onTestFinished(() => scan.dismiss())
  const shows = (step: string) => eventually(() => expect(scan.currentView()?.step).toBe(step))
  return { wechat, connection, log, scan, shows }
}

it('fetches a code by itself when WeChat can be reached again, even after the login has given up', async () => {
  const { wechat, log, scan, shows } = await deadLogin()
  await wechat.close()
  scan.begin()
  await vi.waitFor(() => expect(log.warn.mock.calls[0][1].reason).toBe('network'), 20_000)
  await wechat.reopen()
  await shows('scan')
})

it('puts the code away when the dead login works again, unless someone has scanned it', async () => {
  const { wechat, connection, scan, shows } = await deadLogin()
  scan.begin()
  await shows('scan')
  connection.state = 'connected'
  expect(scan.currentView()).toBeUndefined()

  connection.state = 'logged-out'
  scan.begin()
  await shows('scan')
  await wechat.scanner.scan({ digits: '123456' })
  await shows('digits')
  connection.state = 'connected'
  expect(scan.currentView()?.step).toBe('digits')
})
