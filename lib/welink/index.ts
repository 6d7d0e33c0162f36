import type { Host } from './host.ts'
import { offerTools } from './offer.ts'
import { readSetup } from './settings.ts'
import { toolsFor } from './tools.ts'

export const name = 'wechat-queue-welink'

// There is no `Config` and no `inject`: a value that fails the one, or a service missing from the other, ends DSH.
export function apply(host: Host, config: unknown): void {
  const setup = readSetup(config, process.env)
  if (!setup) return
  if ('problem' in setup) host.logger.warn('WeLink is off: %s', setup.problem)
  host.inject(['agents', 'tools'], (ready) => offerTools(ready, toolsFor(setup)))
}
