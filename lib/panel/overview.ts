import { stat } from 'node:fs/promises'
import manifest from '../../package.json' with { type: 'json' }
import { healthOf, type BridgeControl } from '../app/control.ts'
import type { View } from '../app/view.ts'
import { hostRelease } from '../dsh/versions.ts'
import { anomalyCounts } from '../protocol/anomalies.ts'
import { describeProgress } from '../replies/naming.ts'
import { boardOf, type Board } from '../report/board.ts'
import { emptyState, readState } from '../report/state.ts'
import { logTail } from '../report/log.ts'
import { dayPath, listDays } from '../store/files.ts'
import { JOURNAL_FILES } from '../journal/format.ts'
import { WORDING, type Language } from '../text/wording/index.ts'
import type { Activity, Overview } from './api.ts'
import type { PeopleOverview } from './people.ts'
import { readForm } from './settings.ts'

const DIAGNOSTIC_LOG_LINES = 100

/** What the panel shows, from the bridge's memory while it runs and from the journal while it does not. */
export class OverviewReader {
  readonly #control: BridgeControl
  #onDisk: { revision: string; board: Promise<Board> } | undefined

  constructor(control: BridgeControl) {
    this.#control = control
  }

  async overview(language: Language, people: () => PeopleOverview): Promise<Overview> {
    const control = this.#control
    const revision = await this.#revision()
    const board = await this.#board(revision)
    const { bridge, folder, phase } = control
    const owners = bridge?.desktop.state
    return {
      now: Date.now(),
      phase,
      startedAt: bridge?.view.startedAt,
      health: healthOf(control, language),
      board,
      activities: bridge ? activitiesOf(bridge.view, language) : [],
      retriable: bridge?.view.retriable() ?? [],
      revision,
      ...people(),
      prompts: bridge?.desktop.cards.map(({ prompt }) => prompt.code) ?? [],
      isAway: owners && owners.away === true,
      test: bridge?.messages.testFates() ?? [],
      senders: bridge?.view.senders() ?? [],
      folder,
      version: manifest.version,
    }
  }

  async board(): Promise<Board> {
    return this.#board(await this.#revision())
  }

  /** For a bug report: no secret, and no text that anyone wrote. */
  async diagnostics(): Promise<string> {
    const { accounts, folder } = this.#control
    const { fields } = await readForm(this.#control)
    const settings = fields.map(
      ({ key, value, source }) => `${key}=${key === 'queueAckText' && value ? '…' : value} (${source})`,
    )
    const { openCount, unsentCount, totals } = await this.board()
    const health = healthOf(this.#control).map(({ kind, detail }) => `${kind} ${detail}`.trim())
    return [
      `${manifest.name} ${manifest.version}, ${await hostRelease()}, Node ${process.version}, ${process.platform} ${process.arch}`,
      `health: ${health.join('; ')}`,
      `login: ${accounts.state}`,
      `messages: ${JSON.stringify({ open: openCount, unsent: unsentCount, ...totals })}`,
      `unexpected from WeChat: ${JSON.stringify(anomalyCounts())}`,
      `test: ${this.#control.bridge?.messages.testFates().join(', ') ?? ''}`,
      `settings: ${settings.join(', ')}`,
      '',
      ...(await logTail(folder, DIAGNOSTIC_LOG_LINES)),
    ].join('\n')
  }

  async #board(revision: string): Promise<Board> {
    const { bridge, folder, phase } = this.#control
    if (bridge) {
      this.#onDisk = undefined
      return bridge.view.board()
    }
    // A starting bridge is reading the journal itself, and a second reader would only slow it down.
    if (phase === 'starting') return boardOf(emptyState())
    if (this.#onDisk?.revision !== revision) {
      // A journal that cannot be read shows as the reason why the bridge did not start.
      const state = readState(folder).catch(emptyState)
      this.#onDisk = { revision, board: state.then(boardOf) }
    }
    return this.#onDisk.board
  }

  async #revision(): Promise<string> {
    const { folder } = this.#control
    try {
      const day = (await listDays(folder, JOURNAL_FILES)).at(-1) ?? ''
      return `${day} ${(await stat(dayPath(folder, JOURNAL_FILES, day))).size}`
    } catch {
      // There is no journal yet, or no folder to hold one.
      return ''
    }
  }
}

function activitiesOf(view: View, language: Language): Activity[] {
  return view.turns().map((turn) => ({
    user: turn.sender,
    message: turn.records[0]?.id ?? '',
    step: describeProgress(turn, WORDING[language].step),
  }))
}
