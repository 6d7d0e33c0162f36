import * as React from 'react'
import type { Shared } from './controls.tsx'
import { Manual } from './manual.tsx'
import { messageOf, pageWords } from './words.ts'

export function Help({ overview: { folder, version }, call }: Shared): React.ReactNode {
  const words = pageWords().panel.help
  const [copy, setCopy] = React.useState<{ note: string; text?: string }>()
  const copyDiagnostics = async (): Promise<void> => {
    const text = await call({ action: 'diagnostics' })
    try {
      await navigator.clipboard.writeText(text)
      setCopy({ note: words.copied })
    } catch {
      // The page has no clipboard, or may not use it.
      setCopy({ note: words.copyByHand, text })
    }
  }
  return (
    <>
      <h3>{words.about}</h3>
      <dl>
        <dt>{words.version}</dt>
        <dd>{version}</dd>
        <dt>{words.folder}</dt>
        <dd>{folder}</dd>
      </dl>
      <div className="wq-line wq-wrap">
        <button onClick={() => void copyDiagnostics().catch((error: unknown) => setCopy({ note: messageOf(error) }))}>
          {words.copy}
        </button>
        <span className="wq-faint" aria-live="polite">
          {copy?.note}
        </span>
      </div>
      {copy?.text && <textarea className="wq-log" aria-label={words.copy} readOnly rows={8} value={copy.text} />}
      <h3>{words.manual}</h3>
      <Manual call={call} />
    </>
  )
}
