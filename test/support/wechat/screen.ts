import { Lexer, type MarkedToken, type Token } from 'marked'

/** Stands for a `<` outside code, which hides the rest of its line. */
const HIDES_REST = '\0'

const prose = (text: string) => text.replace(/(?<=[\p{L}\p{N}])_+(?=[\p{L}\p{N}])/gu, '').replaceAll('<', HIDES_REST)
const inline = (tokens: Token[]) => tokens.map(render).join('')
const blocks = (tokens: Token[]) => tokens.map(render).filter(Boolean).join('\n')

function render(any: Token): string {
  const token = any as MarkedToken
  switch (token.type) {
    case 'code':
    case 'codespan':
      return token.text
    case 'escape':
      return token.text === '_' ? '' : prose(token.text)
    case 'html':
      return prose(token.raw)
    case 'br':
      return '\n'
    case 'checkbox':
      return token.raw
    case 'link':
      // The address is a tap away.
      return token.raw.startsWith('[') ? `${inline(token.tokens)}→${token.href}` : prose(token.raw)
    case 'blockquote':
      return blocks(token.tokens)
    case 'list':
      return token.items
        .map((item, index) => `${token.ordered ? `${Number(token.start) + index}.` : '•'} ${blocks(item.tokens)}`)
        .join('\n')
    case 'table':
      return [token.header, ...token.rows].map((row) => row.map((cell) => inline(cell.tokens)).join('\t')).join('\n')
    case 'text':
      return token.tokens ? inline(token.tokens) : prose(token.raw)
    case 'image':
    case 'def':
    case 'hr':
    case 'space':
      return ''
    default:
      return inline(token.tokens)
  }
}

/**
 * What can be read of a bubble. Phones render Markdown, which uses up its marks, and are reported to lose more: images,
 * underscores within a word, and all that follows a `<` on its line.
 */
export function screenOf(text: string): string {
  return blocks(Lexer.lex(text))
    .split('\n')
    .map((line) => line.split(HIDES_REST)[0])
    .join('\n')
}
