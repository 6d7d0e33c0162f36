import * as React from 'react'
import { encode } from 'uqr'
import type { LoginView } from '../../protocol/login.ts'
import { loginWords } from '../../text/wording/report.ts'
import type { Act } from './calls.ts'
import { Action, Field, type Shared } from './controls.tsx'
import { pageWords } from './words.ts'

/** The code while one is wanted, and otherwise who is logged in. */
export function Login({ overview: { login, health, phase }, act }: Shared): React.ReactNode {
  const { panel } = pageWords()
  const isNeeded = phase !== 'starting' && (!login.bot || health.some(({ kind }) => kind === 'login-dead'))
  const showsItself = isNeeded && phase !== 'disabled' && phase !== 'locked'
  // Asking is harmless while a code is live, and renews one that expired before the panel was opened.
  React.useEffect(() => {
    if (showsItself) void act({ action: 'login' })
  }, [showsItself, !login.scan])

  return (
    <>
      {login.scan && <Scan view={login.scan} isNeeded={showsItself} act={act} />}
      {login.bot && <Account login={login} act={act} />}
      {isNeeded && !showsItself && !login.scan && (
        <div>
          <Action act={act} request={{ action: 'login' }}>
            {panel.login.showCode}
          </Action>
        </div>
      )}
    </>
  )
}

function Account({ login, act }: { login: Shared['overview']['login']; act: Act }): React.ReactNode {
  const { panel } = pageWords()
  const [isAsking, setAsking] = React.useState(false)
  return (
    <div className="wq-account">
      <div className="wq-line">
        <span className="wq-grow wq-faint">
          {isAsking ? panel.login.confirmOut : `${panel.login.account} ${login.owner ?? login.bot ?? ''}`}
        </span>
        {isAsking ? (
          <Action act={act} request={{ action: 'logout' }} look="danger" onDone={() => setAsking(false)}>
            {panel.login.out}
          </Action>
        ) : (
          !login.scan && (
            <Action act={act} request={{ action: 'login' }}>
              {panel.login.again}
            </Action>
          )
        )}
        <button onClick={() => setAsking(!isAsking)}>{isAsking ? panel.cancel : panel.login.out}</button>
      </div>
      {login.state === 'environment' && <p className="wq-faint">{panel.login.fromEnvironment}</p>}
    </div>
  )
}

function Scan({ view, isNeeded, act }: { view: LoginView; isNeeded: boolean; act: Act }): React.ReactNode {
  const { panel, report } = pageWords()
  const { prompt, warning } = loginWords(view, report)
  const { step, link } = view
  const isOver = step === 'failed' || step === 'already-bound'
  return (
    <div className="wq-card wq-scan">
      {!isOver && (
        <div className="wq-code" data-spent={step !== 'scan'}>
          {link && <Code link={link} label={panel.login.code} />}
        </div>
      )}
      <div className="wq-grow wq-stack">
        <div aria-live="polite">
          <strong>{prompt}</strong>
          {warning && <p className="wq-bad">{warning}</p>}
        </div>
        {(step === 'scan' || step === 'requesting') && (
          <ol>
            {panel.login.how.map((line) => (
              <li key={line}>{line}</li>
            ))}
          </ol>
        )}
        {step === 'digits' && (
          <Field
            label={panel.login.digits}
            button={panel.login.submit}
            input={{ autoFocus: true, inputMode: 'numeric', autoComplete: 'one-time-code', maxLength: 32 }}
            onSubmit={(digits) => act({ action: 'digits', digits })}
          />
        )}
        <div className="wq-line">
          {step === 'failed' && (
            <Action act={act} request={{ action: 'login' }} look="primary">
              {panel.login.newCode}
            </Action>
          )}
          {(!isNeeded || ['scanned', 'digits', 'already-bound'].includes(step)) && (
            <Action act={act} request={{ action: 'cancel-login' }}>
              {isOver ? panel.close : panel.cancel}
            </Action>
          )}
        </div>
      </div>
    </div>
  )
}

/** Black on white in the dark theme too, which is what a camera expects. */
function Code({ link, label }: { link: string; label: string }): React.ReactNode {
  const { data, size } = React.useMemo(() => encode(link, { border: 3 }), [link])
  const squares = data.flatMap((row, y) => row.map((isDark, x) => (isDark ? `M${x} ${y}h1v1h-1z` : '')))
  return (
    <svg role="img" aria-label={label} viewBox={`0 0 ${size} ${size}`} shapeRendering="crispEdges">
      <path d={squares.join('')} />
    </svg>
  )
}
