// The whole bridge on a fake clock. The test that uses it puts `SimulatedLink` in the place of lib/wechat/link.ts.
import { onTestFinished } from 'vitest'
import { startBridge } from '../../lib/app/bridge.ts'
import { readConfig } from '../../lib/config.ts'
import { PromptRegistry } from '../../lib/prompts/registry.ts'
import { fakeClock, MINUTE, pass, settle, tempFolder } from './in-process.ts'
import { OWNER, QUOTA, World } from './simulation.ts'

/** What `startBridge` takes, for a world. */
export function setupIn(
  world: World,
  folder: string,
  settings: object,
  error: (what: string, cause: any) => unknown = () => {},
): any {
  return {
    folder,
    config: readConfig({ language: 'en', sendBudget: QUOTA, ...settings }, folder).config,
    host: world.host,
    registry: new PromptRegistry(),
    log: { info() {}, warn() {}, error },
    accounts: { current: { botId: 'bot', token: 'token', userId: OWNER }, guests: [], async removeGuest() {} },
  }
}

export async function simulate(settings: object = {}) {
  fakeClock()
  const folder = tempFolder()
  const world = new World(folder)
  const setup = setupIn(world, folder, { waitNoticeMs: 0, ...settings })
  const simulation = {
    folder,
    world,
    setup,
    bridge: await startBridge(setup),
    /** The owner writes, and a minute goes by. */
    async say(text: string, ms = MINUTE) {
      world.write(OWNER, text)
      await pass(ms)
    },
    shown: () => world.phone.flatMap(({ text }) => text.split('\n\n———\n\n')),
    /** The words of each request that the agent was given. */
    asked: () => Array.from(world.runs.values(), ({ text }) => text),
    /** DSH is killed, `meanwhile` happens, and DSH starts again. */
    async restart(meanwhile = () => {}) {
      await simulation.bridge.close()
      await settle()
      world.reboot(1)
      meanwhile()
      simulation.bridge = await startBridge(setup)
      await pass(MINUTE)
    },
  }
  onTestFinished(() => simulation.bridge.close())
  return simulation
}
