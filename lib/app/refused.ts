import type { Refusal } from '../text/wording/panel.ts'

/** A request that cannot be met, for a reason that the panel has words for. */
export class Refused extends Error {
  readonly refusal: Refusal

  constructor(refusal: Refusal) {
    super(refusal)
    this.refusal = refusal
  }
}
