import * as React from 'react'
import { Notice } from './controls.tsx'
import { messageOf, pageWords } from './words.ts'

/** Keeps an error in drawing the panel from taking DSH's page with it. */
export class Boundary extends React.Component<React.PropsWithChildren, { failure?: string }> {
  override state: { failure?: string } = {}

  static getDerivedStateFromError(error: unknown): { failure: string } {
    return { failure: messageOf(error) }
  }

  override render(): React.ReactNode {
    if (this.state.failure === undefined) return this.props.children
    const { panel } = pageWords()
    return (
      <div className="wq-card wq-health" role="alert">
        <Notice level="bad" what={panel.crashed} next={this.state.failure} />
        <button onClick={() => this.setState({ failure: undefined })}>{panel.tryAgain}</button>
      </div>
    )
  }
}
