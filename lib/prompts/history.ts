import { isArrival, type Entry } from '../journal/entries.ts'
import type { Projection } from '../journal/projection.ts'
import type { PromptKind } from '../journal/turn-entries.ts'

/** The time in which a phone showed a prompt that it did not answer. */
export interface PromptWindow {
  kind: PromptKind
  from: number
  until: number
  isOpen: boolean
}

/** Each person's latest prompt, so that an answer which arrives after its end is not taken for a new task. */
export class PromptHistory implements Projection<Map<string, PromptWindow>> {
  windows = new Map<string, PromptWindow>()

  apply(entry: Entry): void {
    if (isArrival(entry) && entry.kind === 'control') {
      if (this.windows.get(entry.from)?.isOpen === false) this.windows.delete(entry.from)
    }
    if (entry.type !== 'prompt') return
    const { to, kind, event, lapsesInMs = Infinity } = entry
    const [at, window] = [Date.parse(entry.at), this.windows.get(to)]
    if (event === 'shown') this.windows.set(to, { kind, from: at, until: at + lapsesInMs, isOpen: true })
    else if (!['lapsed', 'desktop', 'interrupted'].includes(event)) this.windows.delete(to)
    else if (window?.isOpen) Object.assign(window, { until: Math.min(window.until, at), isOpen: false })
  }

  save(): Map<string, PromptWindow> {
    return this.windows
  }

  restore(saved: Map<string, PromptWindow>): void {
    this.windows = saved
  }
}
