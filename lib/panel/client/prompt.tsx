import * as React from 'react'
import type { Reply } from '../prompts.ts'
import { Action, type Shared } from './controls.tsx'
import { useReading } from './reading.ts'
import { pageWords } from './words.ts'

/** A card comes unannounced, and must not take a click that was meant for what lay there before. */
const ARMING_MS = 600

/** An approval, a question or a plan that waits for the owner. Its buttons show only with all that it asks. */
export function Prompt({ code, call, act }: Shared & { code: string }): React.ReactNode {
  const { language, panel } = pageWords()
  const words = panel.prompt
  const { value: view } = useReading(() => call({ action: 'prompt', code, language }), language)
  const [picked, setPicked] = React.useState<number[]>([])
  const [text, setText] = React.useState('')
  const [isArmed, setArmed] = React.useState(false)
  React.useEffect(() => {
    const timer = view && setTimeout(() => setArmed(true), ARMING_MS)
    return () => clearTimeout(timer)
  }, [view])
  if (!view) return null

  const { kind, title, tool = '', why, risk, body, options, allowsSeveral } = view
  const heading = kind === 'approval' ? words.approval(tool) : words[kind]
  const hasText = text.trim() !== ''
  const isBlank = kind === 'question' && picked.length === 0 && !hasText
  const written: Reply = kind === 'question' ? { picked, text } : { isYes: false, text }
  // A yes cannot carry a remark, so it is not offered while there is one.
  const button = (label: string, reply: Reply, isPrimary: boolean): React.ReactNode => (
    <Action
      act={act}
      request={{ action: 'answer', code, reply }}
      look={isPrimary ? 'primary' : undefined}
      isDisabled={!isArmed || isBlank || (reply.isYes === true && hasText)}
    >
      {label}
    </Action>
  )
  const pick = (index: number): void => {
    const others = allowsSeveral ? picked.filter((each) => each !== index) : []
    setPicked(allowsSeveral && picked.includes(index) ? others : [...others, index])
  }
  const write = (typed: string): void => {
    // A radio button cannot be unpicked, so beginning an answer of one's own does that.
    if (!allowsSeveral && !hasText) setPicked([])
    setText(typed)
  }
  const submit = (event: React.FormEvent): void => {
    event.preventDefault()
    if (isArmed && hasText) void act({ action: 'answer', code, reply: written })
  }
  const inputLabel = kind === 'plan' ? words.remark : words.ownAnswer

  return (
    <section className="wq-card wq-stack wq-prompt" aria-label={heading}>
      <div className="wq-line">
        <strong className="wq-grow">{heading}</strong>
        <span className="wq-faint">{[title, words.code(code)].filter(Boolean).join(' · ')}</span>
      </div>
      {why && <p>{why}</p>}
      {body && (
        <p className={kind === 'question' ? 'wq-asked' : 'wq-quote'} data-kind={kind}>
          {body}
        </p>
      )}
      {risk && <p className="wq-warning">{risk}</p>}
      {options.map(({ label, description }, index) => (
        <label key={index} className="wq-line">
          <input
            type={allowsSeveral ? 'checkbox' : 'radio'}
            name={`wq-${code}`}
            checked={picked.includes(index)}
            onChange={() => pick(index)}
          />
          <span>
            {label} <span className="wq-faint">{description}</span>
          </span>
        </label>
      ))}
      <form className="wq-line wq-wrap wq-answers" onSubmit={submit}>
        {kind !== 'approval' && (
          <input
            aria-label={inputLabel}
            placeholder={inputLabel}
            maxLength={10_000}
            value={text}
            onChange={({ target }) => write(target.value)}
          />
        )}
        {kind !== 'question' && button(kind === 'plan' ? words.revise : words.refuse, written, hasText)}
        {kind !== 'question' && button(words.approve, { isYes: true }, !hasText)}
        {kind === 'question' && button(words.answer, written, true)}
      </form>
      {kind === 'plan' && hasText && <p className="wq-faint">{words.remarkFirst}</p>}
    </section>
  )
}
