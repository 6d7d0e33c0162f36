import { join } from 'node:path'
import type { Context } from '@deepseek-ai/cordis'
import { ownerTools } from './app/tools.ts'
import { pathInHome } from './dsh/services.ts'
import { confineGuests } from './dsh/guest-limits.ts'
import { Host } from './dsh/host.ts'
import { servePanel } from './dsh/panel-channel.ts'
import { isBridgeSession } from './dsh/session-ids.ts'
import { registerTools } from './dsh/tools.ts'
import { explainLoadFailure } from './panel/load-failure.ts'
import { Panel } from './panel/panel.ts'
import { fullToolsOf } from './people/full-tools.ts'
import { promptRegistry } from './prompts/registry.ts'
import { DATA_FOLDER, dshHome } from './store/home.ts'
import { Log } from './store/log.ts'
import { Supervisor } from './app/supervisor.ts'

export const name = 'wechat-queue'

/** Only what every profile has: a service named here that nobody provides would end all of DSH. */
export const inject = ['agents', 'sessions']

/** What other plugins find as `wechatQueue`. */
export interface WechatQueueService {
  /** Whether messages from WeChat go to this session. */
  owns(sessionId: string): boolean
}

export function apply(ctx: Context, config: unknown): void {
  let folder = join(dshHome(), DATA_FOLDER)
  try {
    folder = pathInHome(ctx, DATA_FOLDER) ?? folder
    load(ctx, folder, config)
  } catch (error) {
    // An `apply` that throws takes all of DSH down.
    void explainLoadFailure(ctx, folder, config, error)
  }
}

function load(ctx: Context, folder: string, config: unknown): void {
  confineGuests(ctx, fullToolsOf(folder))
  const log = new Log(folder)
  const host = new Host(ctx, folder, log, promptRegistry)
  const supervisor = new Supervisor(folder, config, host, log)
  const service: WechatQueueService = {
    owns: (sessionId) => isBridgeSession(sessionId) || supervisor.bridge?.view.isBound(sessionId) === true,
  }
  ctx.provide('wechatQueue', service)
  if (supervisor.config.enabled) registerTools(ctx, log, ownerTools(supervisor))
  const panel = new Panel(supervisor, log)
  servePanel(ctx, log, (request) => panel.answer(request))
  ctx.effect(() => {
    void supervisor.start()
    return () => {
      panel.close()
      return supervisor.dispose()
    }
  })
}
