// What the tests of the agent's own turns, of steering and of the two screens share.
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { said } from './chat.ts'
import { call } from './model.ts'
import { cardsShown, needsApproval } from './remote.ts'
import type { Rig } from './rig.ts'
import { until } from './until.ts'

/** A shell command that ends once `release` has been called with the same name. */
export const heldUntil = (name: string) => `until [ -e ${name}.flag ]; do sleep 0.1; done`
export const release = (rig: Rig, name: string) => writeFileSync(join(rig.workspace, `${name}.flag`), '')

let edits = 0
export const reload = (rig: Rig) => rig.configure({ deliverTimeoutMs: 600_000 + ++edits })

/** The texts on the phone that match. */
export const told = (rig: Rig, match: string | RegExp) =>
  said(rig).filter((text) => (typeof match === 'string' ? text.includes(match) : match.test(text)))

/** Waits until the phone shows that many texts that match, and gives the last of them. */
export const hears = (rig: Rig, match: string | RegExp, count = 1) =>
  rig.until(() => told(rig, match)[count - 1], { what: `${count} × ${match} on the phone` })

/** Says `text`, and gives the first new text on the phone that matches. */
export function reply(rig: Rig, text: string, match: string | RegExp, options = {}) {
  const earlier = told(rig, match).length
  rig.phone.say(text, options)
  return hears(rig, match, earlier + 1)
}

export const status = (rig: Rig) => reply(rig, '/status', '连接：')

/** Waits until nothing runs or waits. All that was to be said has then been sent, since bubbles keep their order. */
export const idle = (rig: Rig) =>
  rig.until(async () => (await status(rig)).includes('空闲'), { what: '/status to say idle' })

export const CARD = /🔐|❓|📋/
export const risky = (command: string) => needsApproval(command, { sandbox_permissions: 'danger-full-access' })
const question = { id: 'colour', question: '用哪种颜色？', options: [{ label: '红色' }, { label: '蓝色' }] }

/** For each kind of prompt: the step that asks, the phone's way of agreeing, and what the agent then learns. */
export const PROMPTS = {
  approval: { step: risky('echo 已执行'), word: '同意', result: '已执行' },
  question: { step: call('ask_user_question', { questions: [question] }), word: '1', result: '红色' },
  plan: { step: call('exit_plan_mode', { plan: '# 搬家\n\n先打包。' }), word: '1', result: 'Plan approved' },
}

/** Runs `act`, and gives the card that it brings to the phone, once that can be answered. */
export async function cardAfter(rig: Rig, act: () => unknown) {
  const cards = told(rig, CARD).length
  const shown = rig.journal().filter(({ event }) => event === 'shown').length
  await act()
  const card = await hears(rig, CARD, cards + 1)
  await cardsShown(rig, shown + 1)
  return card
}

/** The prompts that DSH's page would show, taken from the page's own event stream. It ends with that DSH. */
export async function watchDesktop({ dsh }: Rig) {
  const open = new Map<string, any>()
  const socket = new WebSocket(`${dsh.url.replace('http', 'ws')}/api/events.mux`)
  socket.addEventListener('message', ({ data }) => {
    const { rpcId, payload } = JSON.parse(data)
    const key = payload.approvalId ?? payload.questionRpcId ?? rpcId
    if (/^(approval|question)\/requested$/.test(payload.type)) open.set(key, { rpcId, ...payload })
    if (/^(approval|question)\/resolved$/.test(payload.type)) open.delete(key)
  })
  await until(() => socket.readyState === WebSocket.OPEN, { what: "the page's event stream" })

  return {
    open,
    prompt: () => until(() => [...open.values()].at(-1), { what: 'a prompt at the desktop' }),
    cleared: () => until(() => open.size === 0, { what: "the desktop's prompts to clear" }),
    /** Agrees or picks the first option, or else the opposite. Gives whether DSH took the answer. */
    async answer({ rpcId, sessionId, approvalId, questions }: any, agrees = true): Promise<boolean> {
      const pick = ({ id, options }: any) => ({ id, selected: [options[agrees ? 0 : 1].label] })
      const value = approvalId
        ? { sessionId, approvalId, outcome: agrees ? 'allowed-once' : 'rejected' }
        : { sessionId, answer: { answers: questions.map(pick) } }
      const response = await fetch(`${dsh.url}/api/respond`, {
        method: 'POST',
        headers: { 'content-type': 'application/json' },
        body: JSON.stringify({ type: 'client-response', rpcId, result: { ok: true, value } }),
      })
      return ((await response.json()) as any).accepted
    },
  }
}
