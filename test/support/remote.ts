// What the tests of running the computer from the phone have in common.
import { globSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { bash, call, hang, type Rig } from './e2e.ts'
import type { Step } from './model.ts'
import type { BubbleMatcher, Phone } from './wechat/index.ts'

/** A command that a read-only sandbox lets through only with a person's approval. */
export const needsApproval = (command: string, args: object = {}) =>
  bash(command, { sandbox_permissions: 'workspace-write', justification: 'It has to write', ...args })

/** The script's last step: the answer is what the tools gave. */
export const reportResults: Step = ({ toolResults }) => `results: ${toolResults.join(' | ')}`

/** Says `text` and gives the text of the first new bubble that matches. */
export async function exchange(phone: Phone, text: string, expected: BubbleMatcher = /./) {
  const after = phone.bubbles.length
  phone.say(text)
  return (await phone.waitFor(expected, { after })).text ?? ''
}

/** Waits until the bridge has WeChat's receipt for this many cards in all. An answer written sooner does not count. */
export const cardsShown = (rig: Rig, count: number) =>
  rig.until(() => rig.journal().filter(({ type, event }) => type === 'prompt' && event === 'shown').length >= count)

/** Like `exchange`, for a reply to the card that the phone has just shown: it waits for WeChat's receipt first. */
export async function answerCard(rig: Rig, text: string, expected?: BubbleMatcher) {
  await rig.until(() => rig.journal().findLast(({ type }) => type === 'prompt')?.event === 'shown')
  return exchange(rig.phone, text, expected)
}

/** Says `text`, waits for the model's echo, and gives the request behind it. */
export async function turnFrom(rig: Rig, text: string, phone = rig.phone) {
  await exchange(phone, text, `echo: ${text}`)
  return rig.model.requests.findLast(({ prompt }) => prompt === text)!
}

/** How each turn of a session has ended, as the GUI has it. */
export async function endings(rig: Rig, session: string): Promise<string[]> {
  const events = await rig.dsh.gui.history(session)
  return events.filter(({ type }) => type === 'turn/end').map(({ data }) => data.reason.kind)
}

/** Types a prompt at the desktop, waits for the turn's end, and gives its last request. */
export async function turnAtDesktop(rig: Rig, session: string, text: string) {
  const before = (await endings(rig, session)).length
  await rig.dsh.gui.prompt(session, text)
  await rig.until(async () => (await endings(rig, session)).length > before)
  return rig.model.requests.findLast(({ prompt }) => prompt === text)!
}

/** Has the agent leave a job and a subagent running. The job writes its process id to `pid` in the working folder. */
export async function leaveWorkBehind(rig: Rig, phone: Phone, folderPattern: string) {
  const job = bash('echo $$ > pid.new; mv pid.new pid; exec sleep 600', { run_in_background: true })
  rig.model.on('leave work behind', job, call('subagent', { description: 'Help', prompt: 'help for ever' }), 'started')
  rig.model.on('help for ever', hang())
  await exchange(phone, 'leave work behind', 'started')
  const helper = await rig.model.waitFor('help for ever')
  const pidFile = await rig.until(() => globSync(join(folderPattern, 'pid'))[0])
  return { helper, pid: Number(readFileSync(pidFile, 'utf8')) }
}
