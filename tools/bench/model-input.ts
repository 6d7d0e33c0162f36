// What the bridge adds to each model request, beside the same words typed at the desktop.
import type { ModelRequest } from '../../test/support/model.ts'
import { boot, ours, timeAnswer } from './bridges.ts'
import type { Row } from './rows.ts'

const TURNS = 5
const TEXT = '你好'

const characters = (measure: string, count: number): Row => ({ measure, result: `${count} characters` })

/** The length of the lines of `text` that `other` lacks. */
function lengthBeyond(text: string, other: string) {
  const known = new Set(other.split('\n'))
  return text.split('\n').reduce((sum, line) => sum + (known.has(line) ? 0 : line.length + 1), 0)
}

export async function modelInput(): Promise<Row[]> {
  const rig = await ours({ config: { sendIntervalMs: 10 } })
  await boot(rig)
  for (let turn = 1; turn <= TURNS; turn++) {
    if (turn === TURNS) await rig.restart()
    await timeAnswer(rig, [`${TEXT} ${turn}`], `echo: ${TEXT} ${turn}`)
  }
  const requests = [...rig.model.requests]
  const [first] = requests as [ModelRequest]

  await rig.configure({}, [{ id: 'wechat-queue', disabled: true }])
  await rig.dsh.gui.prompt(await rig.dsh.gui.createSession({ cwd: rig.workspace }), 'without the bridge')
  const plain = await rig.model.waitFor('without the bridge')

  const addedTools = first.toolSchemas.filter((_, index) => !plain.tools.includes(first.tools[index]!))
  const asked = first.messages.find(({ content }) => JSON.stringify(content).includes(first.prompt))!.content
  const askedLength = typeof asked === 'string' ? asked.length : asked.map(({ text }) => text).join('').length
  const versions = new Set(requests.map(({ system, toolSchemas }) => system + toolSchemas.join())).size
  return [
    characters('Added to the system prompt', lengthBeyond(first.system, plain.system)),
    characters('… and left out of it, being about the desktop', lengthBeyond(plain.system, first.system)),
    characters(`Added as the descriptions of ${addedTools.length} tools`, addedTools.join('').length),
    characters('Added to each message', askedLength - first.prompt.length),
    {
      measure: `Versions of the system prompt and tools over ${TURNS} turns and a restart`,
      result: String(versions),
      target: '1',
      isMet: versions === 1,
    },
  ]
}
