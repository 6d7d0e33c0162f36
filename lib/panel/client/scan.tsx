import * as React from 'react'
import { encode } from 'uqr'
import { loginWords } from '../../text/wording/report.ts'
import type { ScanView } from '../scan.ts'
import type { Act } from './calls.ts'
import { Action, Field } from './controls.tsx'
import { pageWords } from './words.ts'

/** The owner's code or a guest's, through all the steps of a login. */
export function Scan({ view, isNeeded, act }: { view: ScanView; isNeeded: boolean; act: Act }): React.ReactNode {
  const { panel, report } = pageWords()
  const { prompt, warning } = loginWords(view, report)
  const { step, link, guest, taken } = view
  const ofGuest = guest !== undefined
  const isOver = step === 'failed' || step === 'already-bound' || taken !== undefined
  const guestsPrompt = ofGuest && step === 'scan' ? panel.guests.codeFor(guest) : undefined
  return (
    <div className="wq-card wq-scan">
      {!isOver && (
        <div className="wq-code" data-spent={step !== 'scan'}>
          {link && <Code link={link} label={panel.login.code} />}
        </div>
      )}
      <div className="wq-grow wq-stack">
        <div aria-live="polite">
          <strong>{outcomeOf(view) ?? guestsPrompt ?? prompt}</strong>
          {warning && <p className="wq-bad">{warning}</p>}
        </div>
        {(step === 'scan' || step === 'requesting') && (
          <ol>
            {panel.login.how.map((line) => (
              <li key={line}>{line}</li>
            ))}
          </ol>
        )}
        {ofGuest && step === 'scan' && link && <Forward key={link} link={link} />}
        {step === 'digits' && (
          <Field
            label={panel.login.digits}
            button={panel.login.submit}
            input={{ autoFocus: true, inputMode: 'numeric', autoComplete: 'one-time-code', maxLength: 32 }}
            onSubmit={(digits) => act({ action: 'digits', digits, ofGuest })}
          />
        )}
        <div className="wq-line">
          {step === 'failed' && (
            <Action act={act} request={{ action: 'login', guest }} look="primary">
              {panel.login.newCode}
            </Action>
          )}
          {(!isNeeded || ['scanned', 'digits', 'already-bound'].includes(step)) && (
            <Action act={act} request={{ action: 'cancel-login', ofGuest }}>
              {isOver ? panel.close : panel.cancel}
            </Action>
          )}
        </div>
      </div>
    </div>
  )
}

function outcomeOf({ guest = '', taken, scanner }: ScanView): string | undefined {
  const words = pageWords().panel.guests.taken
  if (!scanner) return taken === 'owner' || taken === 'anonymous' ? words[taken] : undefined
  if (scanner.isNew) return words.added(scanner.name)
  return scanner.name === guest ? words.renewed(guest) : words.otherGuest(scanner.name, guest)
}

function Forward({ link }: { link: string }): React.ReactNode {
  const words = pageWords().panel.guests
  const field = React.useRef<HTMLInputElement>(null)
  const [isCopied, setCopied] = React.useState(false)
  const copy = async (): Promise<void> => {
    field.current?.select()
    await navigator.clipboard.writeText(link)
    setCopied(true)
  }
  return (
    <>
      <p className="wq-faint">{words.forward}</p>
      <div className="wq-line">
        <input ref={field} className="wq-grow" aria-label={words.link} readOnly value={link} />
        {/* Where the page may not use the clipboard, the link is left selected. */}
        <button onClick={() => void copy().catch(() => undefined)}>{isCopied ? words.copied : words.copy}</button>
      </div>
    </>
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
