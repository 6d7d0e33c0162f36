import * as React from 'react'
import { SETTINGS_FORM } from '../../text/wording/panel-settings.ts'
import type { Field, FieldKey, Verdict } from '../settings.ts'
import { Action, Question, Switch, type Shared } from './controls.tsx'
import { useReading } from './reading.ts'
import { messageOf, pageWords } from './words.ts'

/** A chat command or the config file may change a value while the form is open. */
const POLL_MS = 2000

/** The few that people change. */
const FIRST: FieldKey[] = ['cwd', 'permission', 'model', 'language', 'preventSleep', 'followUps']

/** What has been typed and not saved. It outlasts a visit to another tab. */
export type Drafts = Partial<Record<FieldKey, string>>

export function Settings(shared: Shared & { drafts: Drafts }): React.ReactNode {
  const { call, overview } = shared
  const { language, panel } = pageWords()
  const words = SETTINGS_FORM[language]
  const { value: form, error, refresh } = useReading(() => call({ action: 'settings' }), overview.phase, POLL_MS)
  const [isUnfolded, setUnfolded] = React.useState(false)
  const hasFault = form?.fields.some(({ key, source }) => source === 'bad-file' && !FIRST.includes(key))
  React.useEffect(() => setUnfolded((was) => was || hasFault === true), [hasFault])
  if (!form) return <p className="wq-empty">{error ?? panel.loading}</p>

  const rowOf = (field: Field): React.ReactNode => (
    <Setting key={field.key} {...shared} field={field} refresh={refresh} />
  )
  return (
    <div>
      {form.isBound && <p className="wq-caution">{words.bound}</p>}
      {!['running', 'starting'].includes(overview.phase) && <p className="wq-caution">{words.notRunning}</p>}
      {FIRST.flatMap((first) => form.fields.filter(({ key }) => key === first)).map(rowOf)}
      <details open={isUnfolded} onToggle={({ currentTarget }) => setUnfolded(currentTarget.open)}>
        <summary>{words.more}</summary>
        {form.fields.filter(({ key }) => !FIRST.includes(key)).map(rowOf)}
      </details>
    </div>
  )
}

type SettingProps = Shared & { field: Field; drafts: Drafts; refresh: () => Promise<void> }

function Setting({ field, drafts, refresh, call, act }: SettingProps): React.ReactNode {
  const { language } = pageWords()
  const words = SETTINGS_FORM[language]
  const { key, input, value, source, choices, kept } = field
  const [label, help] = words.fields[key]
  const id = React.useId()
  const [draft, setDraft] = React.useState(drafts[key])
  React.useEffect(() => void (drafts[key] = draft), [draft])
  /** What came of the latest edit. */
  const [outcome, setOutcome] = React.useState<Verdict & { value: string | null }>()
  const save = async (next: string | null, isAgreed = false): Promise<void> => {
    setOutcome(undefined)
    const verdict = await call({ action: 'set', key, value: next, isAgreed, language }).catch(
      (error: unknown): Verdict => ({ problem: messageOf(error) }),
    )
    await refresh()
    setOutcome({ ...verdict, value: next })
    // What has been typed since stays.
    if (!verdict.problem && !verdict.question) setDraft((typed) => (!next || typed === next ? undefined : typed))
  }
  const submit = (event: React.FormEvent): void => {
    event.preventDefault()
    void save(draft ?? value)
  }
  const control = { id, 'aria-describedby': `${id}-help ${id}-problem` }
  // With `chat`, a command has replaced what was saved here.
  const isSaved = outcome && !outcome.problem && !outcome.question && draft === undefined && source !== 'chat'
  const isTyped = input.kind === 'text' || input.kind === 'number'

  return (
    <form className="wq-setting" data-kind={input.kind} aria-label={label} onSubmit={submit}>
      <div>
        <label htmlFor={id}>{label}</label>
        <p className="wq-faint" id={`${id}-help`}>
          {help}
        </p>
      </div>
      <div className="wq-value">
        <div className="wq-line">
          {input.kind === 'flag' && (
            <Switch {...control} isOn={value === 'true'} onChange={(isOn) => void save(String(isOn))} />
          )}
          {input.kind === 'choice' && (
            <select {...control} value={value} onChange={({ target }) => void save(target.value)}>
              {choices?.map((choice) => (
                <option key={choice} value={choice}>
                  {choice ? (words.choices[choice] ?? choice) : words.hostDefault(field.hostDefault)}
                </option>
              ))}
            </select>
          )}
          {isTyped && (
            <input
              {...control}
              aria-invalid={outcome?.problem !== undefined}
              inputMode={input.kind === 'number' ? 'decimal' : undefined}
              spellCheck={false}
              maxLength={4000}
              value={draft ?? value}
              onChange={({ target }) => setDraft(target.value)}
            />
          )}
          {input.kind === 'number' && <span className="wq-unit">{words.units[input.unit]}</span>}
          {isTyped && (draft !== undefined || source === 'bad-file') && (
            <button data-look="primary">{words.save}</button>
          )}
        </div>
        <p className="wq-faint" aria-live="polite">
          {isSaved && <span className="wq-good">{words.saved} · </span>}
          <span className={source === 'bad-file' ? 'wq-bad' : undefined}>{words.source[source]}</span>
          {source !== 'default' && (
            // A value from the config file can only be outranked, by a blank that stands for the default.
            <button type="button" data-look="link" onClick={() => void save(source.endsWith('file') ? '' : null)}>
              {words.reset}
            </button>
          )}
        </p>
      </div>
      {outcome?.problem && (
        <p className="wq-bad wq-whole" id={`${id}-problem`} role="alert">
          {outcome.problem}
        </p>
      )}
      {kept !== undefined && (
        <div className="wq-caution wq-whole wq-line wq-wrap">
          <span className="wq-grow">{words.kept(kept)}</span>
          <Action act={act} request={{ action: 'new-conversation' }} onDone={() => void refresh()}>
            {words.newConversation}
          </Action>
        </div>
      )}
      {outcome?.question && (
        <Question
          text={outcome.question}
          yes={words.goOn}
          onAnswer={(isYes) => (isYes ? void save(outcome.value, true) : setOutcome(undefined))}
        />
      )}
    </form>
  )
}
