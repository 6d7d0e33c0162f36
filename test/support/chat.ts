// What the tests of the chat have in common.
import type { Rig } from './rig.ts'

export const CHAT_PLUGIN = new URL('./chat-plugin.mjs', import.meta.url)

/** Tests that are not about WeChat's limit of ten sends lift it on both sides. */
export const UNRATIONED = { config: { sendBudget: 1000 }, wechat: { quota: 1000 } }

/** The journal's line that ended a message, once there is one. */
export function endOf(rig: Rig, id: string) {
  const isEnd = (line) => line.id === id && ['replied', 'failed', 'timeout', 'stopped'].includes(line.state)
  return rig.until(() => rig.journal().find(isEnd), { what: `the end of message ${id}` })
}

/** Says `text`, and gives the next bubble with the line that ended the message. */
export async function exchange(rig: Rig, text: string) {
  const after = rig.phone.bubbles.length
  const id = rig.phone.say(text)
  const bubble = await rig.phone.waitFor(() => true, { after })
  return { id, text: bubble.text!, end: await endOf(rig, id) }
}

/** Says `text`, and waits until the model has been asked. */
export async function begin(rig: Rig, text: string) {
  const seen = rig.model.requests.length
  const id = rig.phone.say(text)
  const request = await rig.until(() => rig.model.requests.slice(seen).find(({ prompt }) => prompt === text))
  return { id, request }
}

/** Begins a conversation, and has the GUI bring it back after a restart. Its agent then outlives each reload. */
export async function holdInGui(rig: Rig) {
  await rig.ask('hello')
  const { sessionId } = rig.model.requests[0]!
  await rig.restart()
  await rig.dsh.gui.open(sessionId)
  return sessionId
}

/** What the phone shows, with texts that shared a bubble taken apart. */
export const said = (rig: Rig) => rig.phone.texts.flatMap((text) => text.split('\n\n———\n\n'))

/** Says /retry, and gives its two texts: what it runs, and how that ended. */
export async function retry(rig: Rig, command = '/retry') {
  const seen = said(rig).length
  rig.phone.say(command)
  await rig.until(() => said(rig).length >= seen + 2, { what: `two replies to ${command}` })
  return said(rig).slice(seen)
}

/** The phone shows a bubble before its send is journaled. A message in between may have that send charged to it. */
export const allSent = (rig: Rig) => rig.until(() => rig.journal().at(-1).type === 'sent')

export const lastRequest = (rig: Rig) => rig.model.requests.at(-1)!

export const logged = (rig: Rig, pattern: RegExp) =>
  rig.until(() => pattern.test(rig.log()), { what: `${pattern} in the log` })
