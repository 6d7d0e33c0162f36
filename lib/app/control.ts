import type { Config } from '../config.ts'
import { examine, finding, type Finding } from '../report/health.ts'
import type { Accounts } from '../wechat/accounts.ts'
import type { Bridge } from './bridge.ts'

export type Phase = 'starting' | 'running' | 'stopped' | 'disabled' | 'locked' | 'failed'

/** What the panel and the agent's tools look at and act on, whether or not the bridge runs. */
export interface BridgeControl {
  readonly folder: string
  readonly config: Config
  readonly accounts: Accounts
  readonly bridge: Bridge | undefined
  readonly phase: Phase
  /** Why it does not run, in the configured language. */
  readonly problem: string | undefined
  /** None of these rejects: `phase` and `problem` tell what came of it. */
  start(): Promise<void>
  stop(): Promise<void>
  restart(): Promise<void>
}

export function healthOf({ phase, problem, bridge, accounts }: BridgeControl): Finding[] {
  if (phase !== 'running') return [finding(phase, phase === 'failed' ? problem : '')]
  return bridge ? examine({ login: accounts.state, ...bridge.view.vitals() }) : [finding('stopped')]
}
