import { readFileSync } from 'node:fs'
import { expect, it } from 'vitest'
import { isTerminal, messageMachine, type State } from '../../lib/queue/machine.ts'
import { turnMachine } from '../../lib/queue/turn-machine.ts'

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

it('draws the turn machine as it is', () => {
  const labelOf = (event: string) => event.replace(/^xstate\.(\w+)\.(\w+).*/, '$1 $2').replace(/ actor$/, '')
  function draw(node): string[] {
    const children: any[] = Object.values(node.states)
    const inner = children.flatMap(draw).map((line) => `  ${line}`)
    const box = children.length > 0 ? [`state ${node.key} {`, `  [*] --> ${node.config.initial}`, ...inner, '}'] : []
    return [...box, ...(children.length === 0 ? [node.key] : [])]
  }
  function arrows(node): string[] {
    const own = [...node.transitions].flatMap(([event, transitions]) =>
      transitions.flatMap(({ target = [] }) => target.map(({ key }) => `${node.key} --> ${key}: ${labelOf(event)}`)),
    )
    return [...new Set(own), ...Object.values(node.states).flatMap(arrows)]
  }
  const states = Object.values(turnMachine.root.states)
  const diagram = ['stateDiagram-v2', '[*] --> active', ...states.flatMap(draw), ...states.flatMap(arrows)].join('\n  ')
  expect(/```mermaid\n(.*?)\n```/s.exec(read('docs/guarantees.md'))![1]).toBe(diagram)
})

it.each([
  ['lib/journal/extras.ts', ['Extras']],
  ['lib/journal/entries.ts', ['Stamp']],
  [
    'lib/journal/message-entries.ts',
    ['Arrival', 'Attempt', 'MessageKind', 'TurnOrigin', 'FailureStage', 'TimeoutStage', 'StopReason'],
  ],
  [
    'lib/journal/outbox-entries.ts',
    ['Outgoing', 'OutgoingKind', 'OutgoingFile', 'Part', 'Bubble', 'Sent', 'BubbleOutcome', 'OutboxChange'],
  ],
])('names every field and value that %s declares', (path, types) => {
  const source = read(path).replace(/\/\*.*?\*\//gs, '')
  for (const type of types) {
    const [declaration] = new RegExp(`export \\w+ ${type}\\b.*?\\n(?=\\n|export|$)`, 's').exec(source)!
    const names = declaration.match(/(?<=^ {2})\w+(?=\??:)|(?<=')[\w-]+(?=')/gm)!
    expect(names.filter((name) => !page.includes(`\`${name}\``))).toEqual([])
  }
})
