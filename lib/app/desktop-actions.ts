import type { Access } from '../people/access.ts'
import type { Conversations } from '../people/conversations.ts'
import type { PhonePrompts } from '../prompts/phone.ts'
import type { Following } from '../queue/following.ts'
import { Refused } from './refused.ts'

export interface DesktopActionsSetup {
  access: Access
  conversations: Conversations
  following: Following
  prompts: PhonePrompts
}

/** What the owner can do to their own chat from the computer. */
export class DesktopActions {
  readonly #setup: DesktopActionsSetup

  constructor(setup: DesktopActionsSetup) {
    this.#setup = setup
  }

  /** Does what /away or /back does. */
  setAway(away: boolean): Promise<void> {
    const { access, following } = this.#setup
    if (!access.owner) throw new Refused('no-owner')
    return following.setAway(access.owner, away)
  }
}
