// The user and the model of a chaos run.
import { readFileSync } from 'node:fs'
import { bash, httpError, type ModelRequest, type Reply } from '../../test/support/model.ts'
import type { Phone } from '../../test/support/wechat/index.ts'
import { hasEffect, type Task } from './plan.ts'

export const EFFECTS_FILE = 'effects.txt'
export const TAG = /task\d{5}/

export const contentOf = ({ tag }: Task) => `${tag} `.repeat(5000)
export const deliverableOf = ({ tag }: Task) => `report-${tag.slice(4)}.txt`
/** An answer is a row of numbered paragraphs, so that one that is missing, doubled or misplaced shows. */
export const paragraphsOf = ({ kind }: Task) => (kind === 'long' ? 24 : 1)

/** Sends a task, and gives the ids of the messages that it took. */
export function send(phone: Phone, task: Task): string[] {
  const { id, tag, kind, command } = task
  return [
    command && phone.say(command, { id: String(id - 2n) }),
    kind === 'file-in' && phone.sendFile(`input-${tag.slice(4)}.txt`, contentOf(task), { id: String(id - 1n) }),
    phone.say(tag, { id: String(id) }),
  ].filter((sent) => typeof sent === 'string')
}

function answerTo(task: Task): string {
  const filler = { long: '很长的回答 and so on. '.repeat(12), 'file-out': `See deliverables/${deliverableOf(task)}` }
  const words = task.kind === 'long' || task.kind === 'file-out' ? filler[task.kind] : 'Finished.'
  return Array.from({ length: paragraphsOf(task) }, (_, n) => `(${task.tag} part ${n}) ${words}`).join('\n\n')
}

function commandOf(task: Task): string {
  const report = `mkdir -p deliverables; echo ${task.tag} > deliverables/${deliverableOf(task)}; `
  return `${task.kind === 'file-out' ? report : ''}echo ${task.tag} >> ${EFFECTS_FILE}; echo "ran $((1+1))"`
}

/**
 * A model that does as it is told and takes no care: unless it sees that its command has succeeded since it was last
 * asked, it runs it. So only the bridge stands between a crash and a repeated side effect.
 */
export function scriptedAgent(tasks: Task[]) {
  const byTag = new Map(tasks.map((task) => [task.tag, task]))
  const seen = {
    /** The tag of each turn that began with a user's text, in order. */
    asked: [] as string[],
    damagedAttachments: new Set<string>(),
  }

  function reply({ prompt, prompts, step, messages }: ModelRequest): Reply {
    const request = prompts.findLast((text) => TAG.test(text)) ?? ''
    const task = byTag.get(TAG.exec(request)?.[0] ?? '')
    if (!task) return { text: 'There is no task here.' }
    if (step === 0 && prompt === request) seen.asked.push(task.tag)
    if (task.kind === 'model-error') return httpError(400)
    if (task.kind === 'file-in') {
      const path = /saved at (.*)\]/.exec(request)?.[1]
      if (!path || readFileSync(path, 'utf8') !== contentOf(task)) seen.damagedAttachments.add(task.tag)
    }
    const says = (role: string, text: string) => (message: ModelRequest['messages'][number]) =>
      message.role === role && JSON.stringify(message.content).includes(text)
    const hasRun = messages.slice(messages.findLastIndex(says('user', task.tag))).some(says('tool', 'ran 2'))
    return hasEffect(task) && !hasRun ? bash(commandOf(task)) : { text: answerTo(task) }
  }

  return { seen, reply }
}

export type Seen = ReturnType<typeof scriptedAgent>['seen']
