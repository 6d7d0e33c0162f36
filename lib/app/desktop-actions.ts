import { ownSettings, type ConversationParts, type OwnSettings } from '../commands/status.ts'
import type { Key } from '../config-table.ts'
import type { Access } from '../people/access.ts'
import type { Conversations, PersonState } from '../people/conversations.ts'
import type { Card, PhonePrompts } from '../prompts/phone.ts'
import type { Decision } from '../prompts/registry.ts'
import type { Following } from '../queue/following.ts'
import { Refused } from './refused.ts'

/** For each setting that a chat command can outrank, what takes that choice back. */
const NO_CHOICE: Partial<Record<Key, PersonState>> = {
  cwd: { cwd: undefined },
  agentPreset: { preset: undefined },
  provider: { model: undefined },
  model: { model: undefined },
  permission: { chosenPermission: undefined, permission: undefined },
}

export interface DesktopActionsSetup {
  access: Access
  conversations: Conversations
  following: Following
  prompts: PhonePrompts
}

/** What the owner can see of their own chat, and do to it, from the computer. */
export class DesktopActions {
  readonly #setup: DesktopActionsSetup

  constructor(setup: DesktopActionsSetup) {
    this.#setup = setup
  }

  /** Nothing while there is no owner. */
  get state(): PersonState | undefined {
    const { access, conversations } = this.#setup
    return access.owner ? conversations.stateOf(access.owner) : undefined
  }

  /** The prompts that wait for the owner's answer in WeChat, oldest first. */
  get cards(): Card[] {
    const { access, prompts } = this.#setup
    return access.owner ? prompts.cardsOf(access.owner) : []
  }

  /** What the next turn of the owner's own conversation runs with. */
  settingsInUse(parts: Omit<ConversationParts, 'conversations'>): Promise<OwnSettings> {
    return ownSettings({ ...parts, conversations: this.#setup.conversations }, this.#owner)
  }

  /** Does what /away or /back does. */
  setAway(away: boolean): Promise<void> {
    return this.#setup.following.setAway(this.#owner, away)
  }

  /** A turn that is running ends in its own conversation. */
  async newConversation(): Promise<void> {
    await this.#setup.conversations.moveTo(this.#owner, Date.now().toString(36), { bound: undefined })
  }

  /** Takes back what the owner chose by chat commands for these settings. Gives false if there is no owner to ask. */
  async dropChoices(keys: Key[]): Promise<boolean> {
    const { access, conversations } = this.#setup
    if (!access.owner) return false
    const change = keys.reduce<PersonState>((all, key) => ({ ...all, ...NO_CHOICE[key] }), {})
    if (Object.keys(change).length > 0) await conversations.update(access.owner, change)
    if (keys.includes('cwd')) await conversations.createWorkingFolder()
    return true
  }

  /** The code keeps an answer from reaching the prompt that has come since. */
  card(code: string): Card {
    const card = this.cards.find(({ prompt }) => prompt.code === code)
    if (!card) throw new Refused('ended')
    return card
  }

  respond(card: Card, decision: Decision): void {
    this.#setup.prompts.reportAnswered(card)
    this.#setup.prompts.respond(card, decision)
  }

  get #owner(): string {
    const { owner } = this.#setup.access
    if (!owner) throw new Refused('no-owner')
    return owner
  }
}
