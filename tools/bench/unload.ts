// How long DSH waits for the plugin when its configuration is edited.
import { call } from '../../test/support/model.ts'
import type { Rig } from '../../test/support/rig.ts'
import { boot, medianOfFive, ours } from './bridges.ts'
import { ms, type Row } from './rows.ts'

const PLUGINS = ['./unload-probe.mjs', '../../test/support/obstacles-plugin.mjs'].map(
  (path) => new URL(path, import.meta.url),
)

function timeUnload(prepare: (rig: Rig) => Promise<unknown>) {
  return medianOfFive(async () => {
    const rig = await ours({ plugins: PLUGINS })
    await boot(rig)
    await prepare(rig)
    const elapsedMs = await rig.dsh.gui.call('now', {}, '/unload')
    if (!rig.log().includes('bridge stopped')) throw new Error('The bridge was still running after the unload')
    await rig.kill()
    return elapsedMs
  })
}

async function jam(rig: Rig) {
  const { model, phone, wechat } = rig
  wechat.switches.stall = { sendmessage: 'headers', download: 'body', sendtyping: 'headers', notifystop: 'headers' }
  model.on('hang', call('hang_for_ever'))
  phone.say('hello')
  phone.say('hang')
  await model.waitFor('hang')
  phone.sendFile('big.txt', 'content')
  await Promise.all((['sendmessage', 'download', 'sendtyping'] as const).map((name) => wechat.waitForRequest(name)))
  await rig.until(() => rig.dsh.output.includes('tool hangs'))
}

export async function unload(): Promise<Row[]> {
  return [
    ms('Unloading, idle', await timeUnload((rig) => rig.ask('hello')), 1000),
    ms('… while a tool, a send and a download hang', await timeUnload(jam), 1000),
  ]
}
