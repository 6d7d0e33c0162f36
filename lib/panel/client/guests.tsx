import * as React from 'react'
import { Action, Field, type Shared } from './controls.tsx'
import { clock, pageWords } from './words.ts'

export function Guests({ overview: { guests }, act }: Shared): React.ReactNode {
  const { panel } = pageWords()
  const words = panel.guests
  if (!guests) return <p className="wq-empty">{panel.refusal['not-running']}</p>
  const none = <li className="wq-faint">{words.none}</li>
  return (
    <>
      <p className="wq-caution">{words.warning}</p>
      <Field
        label={words.id}
        button={words.trust}
        input={{ placeholder: 'abc@im.wechat', spellCheck: false }}
        onSubmit={(user) => act({ action: 'trust', user })}
      />
      <ul className="wq-list wq-people" aria-label={words.trusted}>
        <li className="wq-heading">{words.trusted}</li>
        {guests.trusted.length === 0 && none}
        {guests.trusted.map((user) => (
          <li key={user} className="wq-line">
            <span className="wq-grow">{user}</span>
            <Action act={act} request={{ action: 'distrust', user }} look="danger">
              {words.distrust}
            </Action>
          </li>
        ))}
      </ul>
      <ul className="wq-list wq-people" aria-label={words.refused}>
        <li className="wq-heading">{words.refused}</li>
        {guests.refused.length === 0 && none}
        {guests.refused.map(({ id, at }) => (
          <li key={id} className="wq-line">
            <span className="wq-grow">{id}</span>
            <time className="wq-faint">{clock(at)}</time>
            <Action act={act} request={{ action: 'trust', user: id }}>
              {words.trust}
            </Action>
          </li>
        ))}
      </ul>
    </>
  )
}
