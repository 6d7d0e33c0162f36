import * as React from 'react'
import { Action, Dot, type Shared } from './controls.tsx'
import { pageWords } from './words.ts'

export function Health({ overview: { health, phase }, act }: Shared): React.ReactNode {
  const { panel, report } = pageWords()
  const isOff = phase === 'stopped' || phase === 'failed'
  return (
    <div className="wq-card wq-health">
      <div className="wq-grow wq-stack" role="status">
        {health.map(({ kind, level, detail }) => {
          const [what, next] = report.health[kind](detail)
          return (
            <div key={kind} className="wq-finding">
              <Dot level={level} />
              <div>
                <strong>{what}</strong>
                {next && <p>{next}</p>}
                {kind === 'aside' && (
                  <Action act={act} request={{ action: 'release' }}>
                    {panel.sendNow}
                  </Action>
                )}
              </div>
            </div>
          )
        })}
      </div>
      {(phase === 'running' || phase === 'starting') && (
        <Action act={act} request={{ action: 'restart' }}>
          {panel.restart}
        </Action>
      )}
      {phase !== 'disabled' && (
        <Action act={act} request={{ action: isOff ? 'start' : 'stop' }} look={isOff ? 'primary' : undefined}>
          {isOff ? panel.start : panel.stopBridge}
        </Action>
      )}
    </div>
  )
}
