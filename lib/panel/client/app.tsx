import * as React from 'react'
import type { Act, Call } from './calls.ts'
import { Notice, type Shared } from './controls.tsx'
import { Guests } from './guests.tsx'
import { Health } from './health.tsx'
import { Help } from './help.tsx'
import { LogTail } from './log-tail.tsx'
import { Login } from './login.tsx'
import { Messages } from './messages.tsx'
import { Prompt } from './prompt.tsx'
import { useReading } from './reading.ts'
import { Settings, type Drafts } from './settings.tsx'
import { messageOf, pageWords } from './words.ts'

const POLL_MS = 700
const TABS = ['messages', 'guests', 'settings', 'log', 'help'] as const

export function App({ call }: { call: Call }): React.ReactNode {
  const { language, panel } = pageWords()
  const {
    value: overview,
    error,
    refresh,
  } = useReading(() => call({ action: 'overview', language }), language, POLL_MS)
  const [refusal, setRefusal] = React.useState<string>()
  const act: Act = async (request) => {
    const refused = await call(request).then(() => undefined, messageOf)
    setRefusal(refused)
    await refresh()
    return refused === undefined
  }
  const content = React.useRef<HTMLDivElement>(null)
  // A modal question that is hidden with the rest would block all of DSH's page, unseen.
  React.useEffect(() => {
    if (error !== undefined) content.current?.querySelectorAll('dialog').forEach((dialog) => dialog.close())
  }, [error])

  return (
    <>
      <h2>{panel.title}</h2>
      {error !== undefined && (
        <div className="wq-card" role="alert">
          <Notice level="bad" what={error.replace(/\n.*/s, '')} next={/\n(.*)/s.exec(error)?.[1]} />
        </div>
      )}
      {refusal !== undefined && (
        <p className="wq-alert wq-line" role="alert">
          <span className="wq-grow">{refusal}</span>
          <button onClick={() => setRefusal(undefined)}>{panel.close}</button>
        </p>
      )}
      {overview ? (
        // What is no longer known to be true is hidden, and keeps its state for when the plugin is back.
        <div className="wq-stack" hidden={error !== undefined} ref={content}>
          <Health overview={overview} call={call} act={act} />
          <Login overview={overview} call={call} act={act} />
          {overview.prompts.map((code) => (
            <Prompt key={code} code={code} overview={overview} call={call} act={act} />
          ))}
          <Tabs overview={overview} call={call} act={act} />
        </div>
      ) : (
        error === undefined && <p className="wq-faint">{panel.loading}</p>
      )}
    </>
  )
}

function Tabs(shared: Shared): React.ReactNode {
  const { panel } = pageWords()
  const [tab, setTab] = React.useState<(typeof TABS)[number]>('messages')
  const [filter, setFilter] = React.useState('')
  const drafts = React.useRef<Drafts>({}).current
  const buttons = React.useRef<HTMLDivElement>(null)
  const goTo = (index: number): void => {
    setTab(TABS[index] ?? tab)
    buttons.current?.querySelectorAll('button')[index]?.focus()
  }
  const onKeyDown = ({ key }: React.KeyboardEvent): void => {
    const move = { ArrowLeft: TABS.length - 1, ArrowRight: 1 }[key]
    if (move) goTo((TABS.indexOf(tab) + move) % TABS.length)
  }
  const showLog = (id: string): void => {
    setFilter(id)
    goTo(TABS.indexOf('log'))
  }

  return (
    <>
      <div role="tablist" ref={buttons} onKeyDown={onKeyDown}>
        {TABS.map((each) => (
          <button
            key={each}
            role="tab"
            aria-selected={each === tab}
            tabIndex={each === tab ? 0 : -1}
            onClick={() => setTab(each)}
          >
            {panel.tabs[each]}
          </button>
        ))}
      </div>
      <div role="tabpanel" aria-label={panel.tabs[tab]} className="wq-stack">
        {/* It keeps its search and its open timeline while another tab is shown. */}
        <div className="wq-stack" hidden={tab !== 'messages'}>
          <Messages {...shared} showLog={showLog} />
        </div>
        {tab === 'guests' && <Guests {...shared} />}
        {tab === 'log' && <LogTail call={shared.call} filter={filter} setFilter={setFilter} />}
        {tab === 'settings' && <Settings {...shared} drafts={drafts} />}
        {tab === 'help' && <Help {...shared} />}
      </div>
    </>
  )
}
