import * as React from 'react'
import type { GuestView } from '../../app/view.ts'
import type { Act } from './calls.ts'
import { Action, Dot, Field, Question, type Shared } from './controls.tsx'
import { Leave } from './leave.tsx'
import { Scan } from './scan.tsx'
import { clock, pageWords } from './words.ts'

const LEVELS = {
  none: 'quiet',
  connecting: 'pending',
  connected: 'good',
  offline: 'bad',
  'logged-out': 'bad',
  conflict: 'bad',
} as const

export function Guests({ overview: { guests, login }, act }: Shared): React.ReactNode {
  const { panel } = pageWords()
  const words = panel.guests
  if (!guests) return <p className="wq-empty">{panel.refusal['not-running']}</p>
  if (!login.owner) return <p className="wq-empty">{words.noOwner}</p>
  const { scan, trusted, former, refused } = guests
  return (
    <>
      <p className="wq-faint">{words.warning}</p>
      <Field
        label={words.name}
        button={words.add}
        input={{ placeholder: words.nameExample }}
        onSubmit={(guest) => act({ action: 'login', guest })}
      />
      {scan && <Scan view={scan} isNeeded={false} act={act} />}
      <List title={words.trusted}>
        {trusted.length === 0 && <li className="wq-faint">{words.none}</li>}
        {trusted.map((guest) => (
          <Guest key={guest.id} {...guest} act={act} />
        ))}
      </List>
      {former.length > 0 && (
        <List title={words.former}>
          {former.map(({ id: user, name }) => (
            <li key={user} className="wq-line">
              <span className="wq-grow">{name}</span>
              <Action act={act} request={{ action: 'erase', user }} look="danger" question={words.confirmErase(name)}>
                {words.erase}
              </Action>
            </li>
          ))}
        </List>
      )}
      {refused.length > 0 && (
        <List title={words.refused}>
          {refused.map(({ id: user, at }) => (
            <li key={user} className="wq-line">
              <span className="wq-grow">{user}</span>
              <time className="wq-faint">{clock(at)}</time>
              <Action act={act} request={{ action: 'trust', user }} question={words.confirmTrust(user)}>
                {words.trust}
              </Action>
            </li>
          ))}
        </List>
      )}
      <TrustById act={act} />
    </>
  )
}

function List({ title, children }: { title: string; children: React.ReactNode }): React.ReactNode {
  return (
    <ul className="wq-list wq-people" aria-label={title}>
      <li className="wq-heading">{title}</li>
      {children}
    </ul>
  )
}

function Guest({ id: user, name, connection, hasFullTools, act }: GuestView & { act: Act }): React.ReactNode {
  const { panel } = pageWords()
  const words = panel.guests
  const [isRenaming, setRenaming] = React.useState(false)
  const rename = async (typed: string): Promise<boolean> => {
    const isRenamed = await act({ action: 'rename', user, name: typed })
    setRenaming(!isRenamed)
    return isRenamed
  }
  return (
    <li className="wq-line">
      <Dot level={LEVELS[connection ?? 'none']} />
      <div className="wq-grow" title={user}>
        {isRenaming ? (
          <Field
            label={words.name}
            button={words.save}
            input={{ autoFocus: true, placeholder: name }}
            onSubmit={rename}
          />
        ) : (
          <strong>{name}</strong>
        )}
        <p className="wq-faint">
          {words.connection[connection ?? 'none']}
          {hasFullTools && <span className="wq-warning"> · {words.fullTools}</span>}
        </p>
      </div>
      <div className="wq-line wq-wrap">
        {(!connection || connection === 'logged-out' || connection === 'conflict') && (
          <Action act={act} request={{ action: 'login', guest: name }} look={connection && 'primary'}>
            {connection ? panel.login.again : panel.login.showCode}
          </Action>
        )}
        <button onClick={() => setRenaming(!isRenaming)}>{isRenaming ? panel.cancel : words.rename}</button>
        <Action
          act={act}
          request={{ action: 'full-tools', user, isGiven: !hasFullTools }}
          question={hasFullTools ? undefined : words.confirmGive(name)}
        >
          {hasFullTools ? words.takeBack : words.give}
        </Action>
        <Leave
          act={act}
          request={(erase) => ({ action: erase ? 'erase' : 'distrust', user })}
          question={words.confirmDistrust(name)}
          erasing={words.eraseToo}
        >
          {words.distrust}
        </Leave>
      </div>
    </li>
  )
}

function TrustById({ act }: { act: Act }): React.ReactNode {
  const words = pageWords().panel.guests
  const [asked, setAsked] = React.useState<{ user: string; settle: (isTaken: boolean | Promise<boolean>) => void }>()
  return (
    <details className="wq-by-id">
      <summary className="wq-faint">{words.byId}</summary>
      <Field
        label={words.id}
        button={words.trust}
        input={{ placeholder: 'abc@im.wechat', spellCheck: false }}
        onSubmit={(user) => new Promise((settle) => setAsked({ user, settle }))}
      />
      {asked && (
        <Question
          text={words.confirmTrust(asked.user)}
          yes={words.trust}
          onAnswer={(isYes) => {
            setAsked(undefined)
            asked.settle(isYes && act({ action: 'trust', user: asked.user }))
          }}
        />
      )}
    </details>
  )
}
