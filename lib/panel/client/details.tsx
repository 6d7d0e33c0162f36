import * as React from 'react'
import type { Shared } from './controls.tsx'
import { messageOf, pageWords } from './words.ts'

export function Details({ overview: { folder, version, login }, call }: Shared): React.ReactNode {
  const { panel } = pageWords()
  const words = panel.settings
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
      <Facts
        facts={{
          [words.folder]: folder,
          [panel.login.owner]: login.owner,
          [panel.login.bot]: login.bot,
          [words.version]: version,
        }}
      />
      <div className="wq-line">
        <button onClick={() => void copyDiagnostics().catch((error: unknown) => setCopy({ note: messageOf(error) }))}>
          {words.copy}
        </button>
        <span className="wq-faint" aria-live="polite">
          {copy?.note}
        </span>
      </div>
      {copy?.text && <textarea className="wq-log" aria-label={words.copy} readOnly rows={8} value={copy.text} />}
      <div>
        <h3>{words.inForce}</h3>
        <p className="wq-faint">{words.howTo}</p>
      </div>
    </>
  )
}

function Facts({
  facts,
}: {
  facts: Record<string, string | number | boolean | string[] | null | undefined>
}): React.ReactNode {
  return (
    <dl>
      {Object.entries(facts).map(([name, value]) => (
        <React.Fragment key={name}>
          <dt>{name}</dt>
          <dd>{[value].flat().join(', ') || '—'}</dd>
        </React.Fragment>
      ))}
    </dl>
  )
}
