// The terminal as the phone's screen.
import { clearLine, createInterface, cursorTo } from 'node:readline'
import { stripVTControlCharacters, styleText } from 'node:util'
import type { Bubble } from '../../test/support/wechat/phone.ts'

export function openScreen() {
  const { stdin, stdout } = process
  const typed = Boolean(stdin.isTTY)
  const you = styleText('green', 'you › ')
  const input = createInterface({ input: stdin, output: typed ? stdout : undefined, prompt: you })
  let open = true
  input.on('close', () => (open = false))
  input.on('SIGINT', () => input.close())
  const prompt = () => typed && open && input.prompt(true)

  /** Prints above the line that is being typed. */
  function print(text: string) {
    if (typed && stdout.isTTY) {
      clearLine(stdout, 0)
      cursorTo(stdout, 0)
    }
    console.log(text)
    prompt()
  }

  return {
    /** Whether a person types the lines; otherwise they are piped. */
    typed,
    /** Lines are kept from now on, however late they are read. */
    lines: input[Symbol.asyncIterator](),
    note: (text: string) => print(styleText('dim', text)),
    sent: (text: string) => (typed ? prompt() : print(you + text)),
    bubble({ kind, text, name, size }: Bubble) {
      const content = stripVTControlCharacters(text ?? `[${name ?? kind}, ${size} bytes]`)
      print(`${styleText('cyan', 'bot › ')}${content.replaceAll('\n', styleText('cyan', '\n    │ '))}`)
    },
    close: () => input.close(),
  }
}

export type Screen = ReturnType<typeof openScreen>
