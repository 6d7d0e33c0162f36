import { readFileSync } from 'node:fs'
import { expect, it } from 'vitest'
import { isTerminal, messageMachine, type State } from '../../lib/queue/machine.ts'

const read = (path: string) => readFileSync(new URL(`../../${path}`, import.meta.url), 'utf8')
const page = read('docs/journal.md')

it('draws the message machine as it is', () => {
  const steps = Object.values(messageMachine.states).flatMap(({ key, on }) =>
    isTerminal(key as State)
      ? `${key} --> [*]`
      : Object.entries(on).map(([event, [{ target }]]) => `${key} --> ${target![0].key}: ${event}`),
  )
  const diagram = ['stateDiagram-v2', `[*] --> ${messageMachine.config.initial}`, ...steps].join('\n  ')
  expect(/```mermaid\n(.*?)\n```/s.exec(page)![1]).toBe(diagram)
})

it.each([
  ['lib/journal/entries.ts', ['Stamp']],
  [
    'lib/journal/message-entries.ts',
    ['Arrival', 'Attempt', 'Extras', 'MessageKind', 'FailureStage', 'TimeoutStage', 'StopReason'],
  ],
  [
    'lib/journal/outbox-entries.ts',
    ['Outgoing', 'OutgoingFile', 'Part', 'Bubble', 'Sent', 'BubbleOutcome', 'OutboxChange'],
  ],
])('names every field and value that %s declares', (path, types) => {
  const source = read(path).replace(/\/\*.*?\*\//gs, '')
  for (const type of types) {
    const [declaration] = new RegExp(`export \\w+ ${type} .*?\\n(?=\\n|export)`, 's').exec(source)!
    const names = declaration.match(/(?<=^ {2})\w+(?=\??:)|(?<=')[\w-]+(?=')/gm)!
    expect(names.filter((name) => !page.includes(`\`${name}\``))).toEqual([])
  }
})
