// What the scripted model does in the demo. Anything else is echoed.
import { call, httpError, type Model } from '../../test/support/model.ts'

/** The words to try, and what each shows. */
export const SUGGESTIONS = {
  hello: 'any text comes back as an echo',
  note: 'the agent writes a file with a real DSH tool',
  slow: 'a task that takes a minute: send more meanwhile, or /status, or /stop',
  long: 'an answer that needs several bubbles',
  broke: 'the model account has run out of money',
}

const word = (name: keyof typeof SUGGESTIONS) => new RegExp(`^\\s*${name}\\s*$`, 'i')

export function script(model: Model) {
  model.on(
    word('note'),
    () => call('write', { file_path: `note-${Date.now()}.md`, content: 'Written from WeChat.\n' }, 'Writing a note.'),
    ({ toolResults: [result = ''] }) => `I used the write tool: ${/<path>(.*)<\/path>/.exec(result)?.[1] ?? result}`,
  )
  model.on(word('slow'), { reasoning: '.'.repeat(120), dripMs: 500, text: 'Done.' })
  const paragraph = (_: unknown, index: number) =>
    `${index + 1}. ${'A long answer is split between blocks. '.repeat(7)}`
  model.on(word('long'), Array.from({ length: 10 }, paragraph).join('\n\n'))
  model.on(word('broke'), httpError(402))
}
