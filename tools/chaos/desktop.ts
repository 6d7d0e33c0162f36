// The person at the computer, who uses the calls of DSH's own page.
import { setTimeout as sleep } from 'node:timers/promises'
import type { Dsh } from '../../test/support/dsh.ts'
import { indexOf, labelOf, labelsIn, type Task } from './tasks.ts'
import type { Deeds } from './user.ts'

/** About as long as the phone takes, so that either screen may be first. */
const READING_MS = 45

/** A call to a DSH that may be killed at any moment. */
const unlessKilled = (call: Promise<unknown>) => call.catch(() => undefined)

/** Answers the cards that the plan leaves to the desktop, as long as this DSH lives. */
export function attendDesktop({ url }: Dsh, tasks: Task[], deeds: Deeds, onAnswered: () => void) {
  async function answer(rpcId: string, value: object) {
    await sleep(READING_MS)
    const response = await fetch(`${url}/api/respond`, {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify({ type: 'client-response', rpcId, result: { ok: true, value } }),
    })
    if (((await response.json()) as { accepted: boolean }).accepted) onAnswered()
  }

  new WebSocket(`${url.replace('http', 'ws')}/api/events.mux`).addEventListener('message', ({ data }) => {
    const { rpcId, payload } = JSON.parse(data)
    if (!/^(approval|question)\/requested$/.test(payload.type)) return
    const { sessionId, approvalId } = payload
    const tag = labelsIn(data).find((label) => label.startsWith('task'))
    const task = tag ? tasks[indexOf(tag)] : undefined
    if (!task || !/^(desktop|both)/.test(task.decision ?? '')) return
    const isYes = task.decision !== 'desktop-no'
    if (approvalId && isYes) deeds.approvals.push(task.tag)
    const value = approvalId
      ? { approvalId, outcome: isYes ? 'allowed-once' : 'rejected' }
      : { answer: { answers: [{ id: 'which', selected: [], custom: labelOf('choice', task) }] } }
    void unlessKilled(answer(rpcId, { sessionId, ...value }))
  })
}

/** Begins a turn in a session of its own. */
export function typeAtDesktop({ gui }: Dsh, cwd: string, text: string) {
  return unlessKilled(gui.createSession({ cwd }).then((session) => gui.prompt(session, text)))
}
