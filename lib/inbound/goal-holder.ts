/** A goal belongs to one conversation, and goes on there after /new. Commands that control it have to follow it. */
import type { Conversation } from '../dsh/types.ts'
import type { Conversations } from '../people/conversations.ts'
import type { Background } from '../queue/background.ts'

interface GoalParts {
  conversations: Pick<Conversations, 'currentId' | 'reach'>
  background: Pick<Background, 'goalSessions'>
}

/**
 * The other conversation whose goal a command is about, if it is not the current one's. That one comes first, except
 * that a pause is meant for a goal that runs.
 */
export async function goalHolder(
  { conversations, background }: GoalParts,
  sender: string,
  isPause: boolean,
): Promise<string | undefined> {
  const current = conversations.currentId(sender)
  const holders: Conversation[] = []
  for (const session of new Set([current, ...background.goalSessions(sender)])) {
    const conversation = await conversations.reach(sender, { session }).catch(() => undefined) // Its goal is lost too.
    if (conversation?.goal) holders.push(conversation)
  }
  const running = isPause
    ? holders.find((each) => each.backgroundWork().some(({ kind }) => kind === 'goal'))
    : undefined
  const { id } = running ?? holders[0] ?? {}
  return id === current ? undefined : id
}
