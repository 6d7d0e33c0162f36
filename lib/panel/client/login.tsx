import * as React from 'react'
import type { Undecided } from '../people.ts'
import type { Act } from './calls.ts'
import { Action, Field, type Shared } from './controls.tsx'
import { Leave } from './leave.tsx'
import { Scan } from './scan.tsx'
import { pageWords } from './words.ts'

/** The code while one is wanted, and otherwise who is logged in. */
export function Login({ overview: { login, health, phase }, act }: Shared): React.ReactNode {
  const { panel } = pageWords()
  const isMissing = !login.bot || health.some(({ kind }) => kind === 'login-dead')
  const isNeeded = phase !== 'starting' && isMissing && !login.undecided
  const showsItself = isNeeded && phase !== 'disabled' && phase !== 'locked'
  // Asking is harmless while a code is live, and renews one that expired before the panel was opened.
  React.useEffect(() => {
    if (showsItself) void act({ action: 'login' })
  }, [showsItself, !login.scan])

  return (
    <>
      {login.undecided && <Decision key={login.undecided.user} {...login.undecided} act={act} />}
      {login.scan && <Scan view={login.scan} isNeeded={showsItself} act={act} />}
      {login.bot && <Account login={login} canErase={phase === 'running'} act={act} />}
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

interface AccountProps {
  login: Shared['overview']['login']
  canErase: boolean
  act: Act
}

function Account({ login, canErase, act }: AccountProps): React.ReactNode {
  const words = pageWords().panel.login
  return (
    <div className="wq-account">
      <div className="wq-line wq-wrap">
        <span className="wq-grow wq-faint">{`${words.account} ${login.owner ?? login.bot ?? ''}`}</span>
        {!login.scan && (
          <Action act={act} request={{ action: 'login' }}>
            {words.again}
          </Action>
        )}
        <Leave
          act={act}
          request={(erase) => ({ action: 'logout', erase })}
          question={words.confirmOut}
          erasing={canErase ? words.eraseAll : undefined}
        >
          {words.out}
        </Leave>
      </div>
      {login.state === 'environment' && <p className="wq-faint">{words.fromEnvironment}</p>}
    </div>
  )
}

/** What is to become of someone else who has scanned the owner's code. */
function Decision({ user, guest, canTakeOver, act }: Undecided & { act: Act }): React.ReactNode {
  const { undecided: words, guests } = pageWords().panel
  return (
    <section className="wq-card wq-stack" aria-label={words.title}>
      <div role="status">
        <strong>{words.title}</strong>
        <p className="wq-faint">{words.who(guest ?? user)}</p>
        {!canTakeOver && <p className="wq-faint">{words.ownerIsSet}</p>}
      </div>
      {!guest && (
        <Field
          label={guests.name}
          button={words.keep}
          input={{ placeholder: guests.nameExample }}
          onSubmit={(name) => act({ action: 'keep-as-guest', user, name })}
        />
      )}
      <div className="wq-line wq-wrap">
        <Action act={act} request={{ action: 'discard-login', user }}>
          {guest ? words.stays : words.discard}
        </Action>
        {canTakeOver && (
          <Action act={act} request={{ action: 'hand-over', user }} look="danger" question={words.confirmHandOver}>
            {words.handOver}
          </Action>
        )}
      </div>
    </section>
  )
}
