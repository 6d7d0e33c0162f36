// What the tests of attachments have in common.
import { existsSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { crc32, deflateSync } from 'node:zlib'
import type { Rig } from './rig.ts'

/** A real PNG of one shade of grey. */
export function png(shade: number, width = 8, height = 8): Buffer {
  const word = (value: number) => Buffer.from(value.toString(16).padStart(8, '0'), 'hex')
  const chunk = (type: string, data: Buffer) => {
    const body = Buffer.concat([Buffer.from(type), data])
    return Buffer.concat([word(data.length), body, word(crc32(body))])
  }
  const row = Buffer.alloc(1 + width, shade).fill(0, 0, 1)
  return Buffer.concat([
    Buffer.from('89504e470d0a1a0a', 'hex'),
    chunk('IHDR', Buffer.concat([word(width), word(height), Buffer.of(8, 0, 0, 0, 0)])),
    chunk('IDAT', deflateSync(Buffer.concat(Array(height).fill(row)))),
    chunk('IEND', Buffer.alloc(0)),
  ])
}

export const dataUrl = (image: Buffer) => `data:image/png;base64,${image.toString('base64')}`

/** Gives DSH's default model eyes. */
export const SEEING_MODEL = {
  id: 'llm-deepseek',
  config: { models: [{ id: 'deepseek-v4-flash', inputModalities: ['text', 'image'] }] },
}

/** Longer than any test, so that only a text or a command can end the wait for a caption. */
export const PATIENT = { mergeWindowMs: 60_000 }

/** Where a prompt says that its attachments are, in order. */
export const pathsIn = (prompt: string) => Array.from(prompt.matchAll(/saved at (.*?)(?:\]|\. It has)/g), (m) => m[1])

/** All that lies in the attachments folder, unfinished downloads included, but for its `.gitignore`. */
export function attachmentsIn(cwd: string): string[] {
  const folder = join(cwd, 'attachments')
  return existsSync(folder)
    ? readdirSync(folder)
        .filter((name) => name !== '.gitignore')
        .sort()
    : []
}

/** Puts a file into the working directory, as the agent would. */
export function place(rig: Rig, relativePath: string, content: string | Uint8Array): string {
  const path = join(rig.workspace, relativePath)
  mkdirSync(dirname(path), { recursive: true })
  writeFileSync(path, content)
  return path
}

export const reached = (rig: Rig, id: string, state: string) =>
  rig.until(() => rig.states(id).includes(state), { what: `message ${id} to be ${state}` })

/** Says /retry, and gives the id of the record that it makes. */
export async function retryId(rig: Rig, command = '/retry'): Promise<string> {
  const seen = rig.journal().length
  rig.phone.say(command)
  return (
    await rig.until(() =>
      rig
        .journal()
        .slice(seen)
        .find(({ kind }) => kind === 'retry'),
    )
  ).id
}

/** What the model was asked in the turn that answered a message, once the answer is on the phone. */
export async function askedFor(rig: Rig, id: string) {
  await reached(rig, id, 'replied')
  const isAnswer = (line: any) => line.type === 'sent' && line.n > rig.journal().findLast(({ state }) => state).n
  await rig.until(() => rig.journal().some(isAnswer), { what: 'the answer to be sent' })
  return rig.model.requests.at(-1)!
}
