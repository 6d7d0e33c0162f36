import * as React from 'react'
import type { Level } from '../../report/health.ts'
import type { Overview, Request } from '../api.ts'
import type { Act, Call } from './calls.ts'

/** What every part of the panel is given. */
export interface Shared {
  overview: Overview
  call: Call
  act: Act
}

interface ActionProps {
  act: Act
  request: Request
  look?: 'primary' | 'danger'
  onDone?: () => void
  children: string
}

/** A button that makes one request. While that is under way it ignores presses, but keeps the keyboard's focus. */
export function Action({ act, request, look, onDone, children }: ActionProps): React.ReactNode {
  const [isBusy, setBusy] = React.useState(false)
  const press = async (): Promise<void> => {
    if (isBusy) return
    setBusy(true)
    if (await act(request)) onDone?.()
    setBusy(false)
  }
  return (
    <button type="button" data-look={look} aria-disabled={isBusy} onClick={() => void press()}>
      {children}
    </button>
  )
}

interface FieldProps {
  label: string
  button: string
  input: React.InputHTMLAttributes<HTMLInputElement>
  /** Gives whether the text was taken. */
  onSubmit: (text: string) => Promise<boolean>
}

/** One line of input with its button. */
export function Field({ label, button, input, onSubmit }: FieldProps): React.ReactNode {
  const [text, setText] = React.useState('')
  const submit = (event: React.FormEvent): void => {
    event.preventDefault()
    void onSubmit(text).then((isTaken) => isTaken && setText(''))
  }
  return (
    <form className="wq-line" onSubmit={submit}>
      <input
        {...input}
        className="wq-grow"
        aria-label={label}
        required
        value={text}
        onChange={(event) => setText(event.target.value)}
      />
      <button data-look="primary">{button}</button>
    </form>
  )
}

export function Dot({ level }: { level: Level | 'quiet' }): React.ReactNode {
  return <span className="wq-dot" data-level={level} />
}
