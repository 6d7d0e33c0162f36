import * as React from 'react'
import type { Fate } from '../../outbox/outbox.ts'
import type { Level } from '../../report/health.ts'
import { CONNECTION_TEST } from '../../text/wording/panel-test.ts'
import { Action, Dot, Notice, Switch, type Shared } from './controls.tsx'
import { pageWords } from './words.ts'

/** How the bridge is, and what acts on all of it. */
export function Health({ overview: { board, health, phase, isAway, test }, act }: Shared): React.ReactNode {
  const { language, panel, report } = pageWords()
  const [isTestShown, setTestShown] = React.useState(false)
  const isOff = phase === 'stopped' || phase === 'failed'
  const isWorking = phase === 'running' && board.open.some(({ state }) => state === 'running')
  return (
    <div className="wq-card wq-sections">
      <div className="wq-health">
        <div className="wq-stack" role="status">
          {health.map(({ kind, level, detail }, index) => {
            const [what, next] = report.health[kind](detail)
            return (
              <Notice key={index} level={level} what={what} next={next}>
                {kind === 'aside' && (
                  <Action act={act} request={{ action: 'release' }}>
                    {panel.sendNow}
                  </Action>
                )}
              </Notice>
            )
          })}
        </div>
        <div className="wq-line">
          {(phase === 'running' || phase === 'starting') && (
            <Action act={act} request={{ action: 'restart' }}>
              {panel.restart}
            </Action>
          )}
          {phase !== 'disabled' && (
            <Action
              act={act}
              request={{ action: isOff ? 'start' : 'stop' }}
              look={isOff ? 'primary' : undefined}
              question={isWorking ? panel.askStopBridge : undefined}
            >
              {isOff ? panel.start : panel.stopBridge}
            </Action>
          )}
        </div>
      </div>
      {isAway !== undefined && (
        <div className="wq-line wq-wrap">
          <label className="wq-line wq-away" title={panel.awayHelp}>
            <Switch isOn={isAway} onChange={(isOn) => void act({ action: 'away', isAway: isOn })} />
            {panel.away}
          </label>
          <Action act={act} request={{ action: 'test' }} onDone={() => setTestShown(true)}>
            {CONNECTION_TEST[language].run}
          </Action>
          {isAway && <p className="wq-faint wq-whole">{panel.awayHelp}</p>}
        </div>
      )}
      {isTestShown && test.length > 0 && <TestResult fates={test} close={() => setTestShown(false)} />}
    </div>
  )
}

const LEVELS = {
  waiting: 'pending',
  held: 'warning',
  sent: 'good',
  unconfirmed: 'warning',
  failed: 'bad',
} satisfies Record<string, Level>

function TestResult({ fates, close }: { fates: Fate[]; close: () => void }): React.ReactNode {
  const { language, panel } = pageWords()
  const words = CONNECTION_TEST[language]
  const kinds = fates.map((fate) => (fate in LEVELS ? (fate as keyof typeof LEVELS) : 'held'))
  const hasFailed = kinds.includes('failed') || kinds.includes('unconfirmed')
  return (
    <div className="wq-stack" aria-live="polite">
      <ul className="wq-steps" aria-label={words.run}>
        {kinds.map((kind, index) => (
          <li key={index}>
            <Dot level={LEVELS[kind]} />
            <span>{words.parts[index]}</span>
            <span className="wq-faint">{words.fate[kind]}</span>
          </li>
        ))}
      </ul>
      <div className="wq-line">
        <p className="wq-grow wq-faint">
          {kinds.every((kind) => kind === 'sent') ? words.allSent : hasFailed ? words.someFailed : words.help}
        </p>
        <button onClick={close}>{panel.close}</button>
      </div>
    </div>
  )
}
