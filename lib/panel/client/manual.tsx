/** The pages of docs/, drawn from marked's tokens so that none of their text is ever taken as HTML. */
import { lexer, type MarkedToken, type Token } from 'marked'
import * as React from 'react'
import type { Call } from './calls.ts'
import { useReading } from './reading.ts'
import { pageWords } from './words.ts'

interface Place {
  page: string
  anchor?: string
}

/** A link to a heading, or to another page in either language. */
const INNER_LINK = /^(?:([a-z-]+)(?:\.zh)?\.md)?(?:#(.+))?$/
const TAGS = {
  paragraph: 'p',
  blockquote: 'blockquote',
  strong: 'strong',
  em: 'em',
  del: 'del',
  list_item: 'li',
} as const

export function Manual({ call }: { call: Call }): React.ReactNode {
  const { panel } = pageWords()
  const [place, setPlace] = React.useState<Place>()
  return (
    <>
      <nav className="wq-line wq-wrap" aria-label={panel.help.manual}>
        {Object.entries(panel.help.pages).map(([page, title]) => (
          <button key={page} aria-pressed={page === place?.page} onClick={() => setPlace({ page })}>
            {title}
          </button>
        ))}
      </nav>
      {place && <Page key={place.page} call={call} place={place} goTo={setPlace} />}
    </>
  )
}

function Page({ call, place, goTo }: { call: Call; place: Place; goTo: (place: Place) => void }): React.ReactNode {
  const { language, panel } = pageWords()
  const { page } = place
  const { value: text, error } = useReading(() => call({ action: 'manual', page, language }), language)
  const article = React.useRef<HTMLElement>(null)
  const content = React.useMemo(() => draw(lexer(text ?? ''), (to) => goTo({ page, ...to })), [text])
  React.useEffect(() => {
    const headings = Array.from(article.current?.querySelectorAll('[role=heading]') ?? [])
    const target = headings.find(({ textContent }) => anchorOf(textContent) === place.anchor)
    if (target) target.scrollIntoView()
    else headings[0]?.scrollIntoView({ block: 'nearest' })
  }, [place, text])
  if (text === undefined) return <p className="wq-empty">{error ?? panel.loading}</p>
  return (
    <article className="wq-manual wq-stack" ref={article}>
      {content}
    </article>
  )
}

function anchorOf(heading: string): string {
  return heading
    .toLowerCase()
    .replace(/[^\p{L}\p{N} _-]/gu, '')
    .replaceAll(' ', '-')
}

function draw(tokens: Token[], goTo: (place: Partial<Place>) => void): React.ReactNode {
  const all = (each: Token[]): React.ReactNode =>
    (each as MarkedToken[]).map((token, index) => <React.Fragment key={index}>{one(token)}</React.Fragment>)
  const one = (token: MarkedToken): React.ReactNode => {
    switch (token.type) {
      case 'heading':
        return (
          <div role="heading" aria-level={token.depth + 3}>
            {all(token.tokens)}
          </div>
        )
      case 'paragraph':
      case 'blockquote':
      case 'strong':
      case 'em':
      case 'del':
      case 'list_item':
        return React.createElement(TAGS[token.type], null, all(token.tokens))
      case 'list':
        return token.ordered ? <ol start={Number(token.start)}>{all(token.items)}</ol> : <ul>{all(token.items)}</ul>
      case 'code':
        return <pre tabIndex={0}>{token.text}</pre>
      case 'codespan':
        return <code>{token.text}</code>
      case 'table':
        return (
          <div className="wq-table" tabIndex={0}>
            <table>
              <tbody>
                {[token.header, ...token.rows].map((cells, row) => (
                  <tr key={row}>
                    {cells.map((cell, key) =>
                      React.createElement(
                        row === 0 ? 'th' : 'td',
                        { key, 'data-column': token.header[key]?.text },
                        all(cell.tokens),
                      ),
                    )}
                  </tr>
                ))}
              </tbody>
            </table>
          </div>
        )
      case 'link': {
        if (token.href.startsWith('https://'))
          return (
            <a href={token.href} target="_blank" rel="noreferrer">
              {all(token.tokens)}
            </a>
          )
        const [isInner, page, anchor] = INNER_LINK.exec(token.href) ?? []
        if (!isInner) return all(token.tokens)
        const follow = (event: React.MouseEvent): void => {
          event.preventDefault()
          goTo({ ...(page && { page }), anchor })
        }
        return (
          <a href="#" onClick={follow}>
            {all(token.tokens)}
          </a>
        )
      }
      case 'text':
        return token.tokens ? all(token.tokens) : token.text
      case 'escape':
      case 'html':
        return token.text
      default:
        // The only pictures are of the panel itself.
        return null
    }
  }
  return all(tokens)
}
