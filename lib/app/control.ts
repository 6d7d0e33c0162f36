import type { Config, Values } from '../config.ts'
import type { Catalog } from '../dsh/catalog.ts'
import type { Language } from '../text/wording/index.ts'
import { examine, finding, type Finding } from '../report/health.ts'
import type { Accounts } from '../wechat/accounts.ts'
import type { Bridge } from './bridge.ts'
import { Refused } from './refused.ts'
import type { SavedSettings } from './saved-settings.ts'

export type Phase = 'starting' | 'running' | 'stopped' | 'disabled' | 'locked' | 'failed'

/** What the panel and the agent's tools look at and act on, whether or not the bridge runs. */
export interface BridgeControl {
  readonly folder: string
  readonly config: Config
  readonly accounts: Accounts
  readonly bridge: Bridge | undefined
  readonly phase: Phase
  readonly catalog: Catalog
  readonly saved: Pick<SavedSettings, 'values' | 'inConfigFile'>
  /** Why it does not run, by default in the configured language. */
  problemIn(language?: Language): string | undefined
  /** Saves values that have been checked, and puts them into force without interrupting a turn. */
  changeSettings(change: Values): Promise<void>
  /** None of these rejects: `phase` and `problemIn` tell what came of it. */
  start(): Promise<void>
  stop(): Promise<void>
  restart(): Promise<void>
}

export function healthOf(control: BridgeControl, language?: Language): Finding[] {
  const { phase, bridge, accounts } = control
  if (phase !== 'running') return [finding(phase, phase === 'failed' ? control.problemIn(language) : '')]
  return bridge
    ? examine({
        login: accounts.isAnyUnsaved && accounts.current ? 'unsaved' : accounts.state,
        isUndecided: accounts.undecided !== undefined,
        ...bridge.view.vitals(),
      })
    : [finding('stopped')]
}

export function runningBridge({ bridge }: BridgeControl): Bridge {
  if (!bridge) throw new Refused('not-running')
  return bridge
}
