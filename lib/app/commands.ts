import { help } from '../commands/help.ts'
import { next, resend } from '../commands/outbox.ts'
import { changeTrust, trustlist, type PeopleParts } from '../commands/people.ts'
import { decide } from '../commands/prompts.ts'
import { cancel, listQueue, steer, stop } from '../commands/queue.ts'
import { retry, type RetryParts } from '../commands/retry.ts'
import { commandRunner, type RunCommand } from '../commands/run.ts'
import { fresh, history, sessions, setAway, unbind, type SessionParts } from '../commands/sessions.ts'
import { cwd, model, permission, preset, prompt } from '../commands/settings.ts'
import { conversationText, statusText, type StatusParts } from '../commands/status.ts'
import type { Consent } from '../prompts/consent.ts'

/** What each group of commands works with. */
interface CommandParts {
  status: StatusParts
  sessions: SessionParts
  retries: RetryParts
  people: PeopleParts
  consent: Consent
  staleAfterMs: number
}

/** Gives each command of the table its handler. */
export function wireCommands({
  status,
  sessions: talk,
  retries,
  people,
  consent,
  staleAfterMs,
}: CommandParts): RunCommand {
  const { access, wording } = people
  return commandRunner(
    {
      stop: (call) => stop(status, call),
      status: ({ sender }) => statusText(status, sender),
      new: (call) => fresh(talk, call),
      steer: (call) => steer(talk, call),
      retry: (call) => retry(retries, call),
      queue: (call) => listQueue(talk, call),
      cancel: (call) => cancel(talk, call),
      next: (call) => next(status, call),
      resend: (call) => resend(status, call),
      yes: (call) => decide(consent, true, call),
      no: (call) => decide(consent, false, call),
      sessions: (call) => sessions(talk, call),
      current: ({ sender }) => conversationText(talk, sender),
      unbind: (call) => unbind(talk, call),
      history: (call) => history(talk, call),
      away: (call) => setAway(talk, true, call),
      back: (call) => setAway(talk, false, call),
      model: (call) => model(talk, call),
      cwd: (call) => cwd(talk, call),
      permission: (call) => permission(talk, call),
      preset: (call) => preset(talk, call),
      prompt: (call) => prompt(talk, call),
      trust: (call) => changeTrust(people, 'trust', call),
      distrust: (call) => changeTrust(people, 'distrust', call),
      trustlist: (call) => trustlist(people, call),
      help: (call) => help(talk, call),
    },
    { wording, staleAfterMs, isOwner: (sender) => access.roleOf(sender) === 'owner' },
  )
}
