import * as React from 'react'
import { App } from './app.tsx'
import { Boundary } from './boundary.tsx'
import { connect, type Rpc } from './calls.ts'
import controlsCss from './controls.css'
import { dropRepeatedClick } from './controls.tsx'
import messagesCss from './messages.css'
import css from './panel.css'
import peopleCss from './people.css'
import settingsCss from './settings.css'
import { pageWords } from './words.ts'

interface ClientContext {
  connection: { rpc: Rpc }
  slots: {
    inject(slot: string, register: () => unknown): unknown
    register(options: object, component: React.FC): unknown
  }
}

export const inject = ['slots', 'connection']

/** A slot that this DSH lacks is skipped. The second is the plugin's own page in newer ones. */
const SLOTS = [
  { name: 'settings.section', id: 'wechat-queue', order: 50, label: () => pageWords().panel.title },
  { name: 'plugins.bundle.config', key: 'dsh-wechat-queue' },
]

export function apply(ctx: ClientContext): void {
  const call = connect(() => ctx.connection.rpc)
  const Section = (): React.ReactNode => (
    <div className="wq" onClickCapture={dropRepeatedClick}>
      <style>{css + controlsCss + messagesCss + settingsCss + peopleCss}</style>
      <Boundary>
        <App call={call} />
      </Boundary>
    </div>
  )
  for (const slot of SLOTS)
    contained(() => ctx.slots.inject(slot.name, () => contained(() => ctx.slots.register(slot, Section))))
}

/** A client plugin that throws while it loads replaces all of DSH's page. */
function contained(action: () => unknown): unknown {
  try {
    return action()
  } catch (error) {
    console.error('dsh-wechat-queue: the panel could not be added', error)
    return () => undefined
  }
}
