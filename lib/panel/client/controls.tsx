import * as React from 'react'
import type { Level } from '../../report/health.ts'
import type { Overview, Request } from '../api.ts'
import type { Act, Call } from './calls.ts'
import { pageWords } from './words.ts'

/** What every part of the panel is given. */
export interface Shared {
  overview: Overview
  call: Call
  act: Act
}

/**
 * Put on the panel's root as `onClickCapture`, so that one click is one action. The second click of a double click
 * would hit whatever has moved under the pointer since the first.
 */
export function dropRepeatedClick(event: React.MouseEvent): void {
  if (event.detail < 2 || !(event.target as Element).closest('button, input[type=checkbox], label')) return
  event.preventDefault()
  event.stopPropagation()
}

interface ActionProps {
  act: Act
  request: Request
  look?: 'primary' | 'danger'
  /** Is asked first, and the request is made only after a yes. */
  question?: string
  isDisabled?: boolean
  onDone?: () => void
  children: string
}

/** A button that makes one request. While that is under way it ignores presses, but keeps the keyboard's focus. */
export function Action({ act, request, look, question, isDisabled, onDone, children }: ActionProps): React.ReactNode {
  const [isBusy, setBusy] = React.useState(false)
  /** It stays open even if `question` has gone meanwhile. */
  const [asked, setAsked] = React.useState<string>()
  const perform = async (): Promise<void> => {
    setBusy(true)
    if (await act(request)) onDone?.()
    setBusy(false)
  }
  const press = (): void => {
    if (isBusy) return
    if (question) setAsked(question)
    else void perform()
  }
  return (
    <>
      <button type="button" data-look={look} disabled={isDisabled} aria-disabled={isBusy} onClick={press}>
        {children}
      </button>
      {asked && (
        <Question
          text={question ?? asked}
          yes={children}
          look={look}
          onAnswer={(isYes) => {
            setAsked(undefined)
            if (isYes) void perform()
          }}
        />
      )}
    </>
  )
}

interface QuestionProps {
  text: string
  /** The label of the button that agrees. */
  yes: string
  look?: 'primary' | 'danger'
  onAnswer: (isYes: boolean) => void
  children?: React.ReactNode
}

/** Asks in a modal dialog, which starts with the focus on Cancel. */
export function Question({ text, yes, look = 'primary', onAnswer, children }: QuestionProps): React.ReactNode {
  const dialog = React.useRef<HTMLDialogElement>(null)
  React.useEffect(() => dialog.current?.showModal(), [])
  return (
    <dialog
      ref={dialog}
      role="alertdialog"
      aria-label={text}
      onClose={() => onAnswer(dialog.current?.returnValue === 'yes')}
      // Escape would close DSH's settings as well.
      onKeyDown={(event) => event.stopPropagation()}
    >
      <p>{text}</p>
      {children}
      <div className="wq-line">
        <button type="button" onClick={() => dialog.current?.close()}>
          {pageWords().panel.cancel}
        </button>
        <button type="button" data-look={look} onClick={() => dialog.current?.close('yes')}>
          {yes}
        </button>
      </div>
    </dialog>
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

interface SwitchProps extends Pick<React.ComponentProps<'input'>, 'id' | 'aria-describedby'> {
  isOn: boolean
  onChange: (isOn: boolean) => void
}

/** Shows what is in force, so it moves only once the change has been made. */
export function Switch({ isOn, onChange, ...rest }: SwitchProps): React.ReactNode {
  return <input {...rest} type="checkbox" role="switch" checked={isOn} onChange={() => onChange(!isOn)} />
}

/** What is so, and under it what to do. */
export function Notice({
  level,
  what,
  next,
  children,
}: React.PropsWithChildren<{ level: Level; what: string; next?: string }>): React.ReactNode {
  return (
    <div className="wq-finding">
      <Dot level={level} />
      <div>
        <strong>{what}</strong>
        {next && <p>{next}</p>}
        {children}
      </div>
    </div>
  )
}

export function Dot({ level }: { level: Level | 'quiet' }): React.ReactNode {
  return <span className="wq-dot" data-level={level} />
}
