/** `access.json`: who is admitted, what they are called and may do, and what is still to be erased. */
import { join } from 'node:path'
import * as v from 'valibot'
import { readText } from '../store/files.ts'

const ids = v.optional(v.array(v.string()), [])

export const AccessSchema = v.object({
  /** For each owner, whom they have trusted (`true`) or distrusted (`false`). Either outranks `allowFrom`. */
  trust: v.optional(v.record(v.string(), v.record(v.string(), v.boolean())), {}),
  refused: v.optional(v.array(v.object({ id: v.string(), at: v.string() })), []),
  names: v.optional(v.record(v.string(), v.string()), {}),
  /** The guests to whom the latest owner has given full tools. */
  fullTools: ids,
  /** It outlasts a logout, so that another person's scan is still known for a change of owner. */
  latestOwner: v.optional(v.object({ id: v.string(), isConfigured: v.boolean() })),
  /** Counts the removals of people, so that a code from before one cannot bring them back. */
  removals: v.optional(v.number()),
  /** The people whose data the next start erases. */
  toErase: ids,
  /** The owner is one of them, so the default working folder goes too. */
  workspaceToErase: v.optional(v.boolean()),
  /** Erased people's conversations that DSH still had in memory, by the beginning of their ids and their age. */
  sessionsToErase: v.optional(v.array(v.object({ prefix: v.string(), before: v.number() })), []),
})
export type AccessState = v.InferOutput<typeof AccessSchema>

export function accessPath(folder: string): string {
  return join(folder, 'access.json')
}

/** For those who only read. A damaged file counts as empty here; the bridge reports it. */
export async function readAccess(folder: string): Promise<AccessState> {
  const state = v.safeParse(v.pipe(v.string(), v.parseJson(), AccessSchema), await readText(accessPath(folder)))
  return state.success ? state.output : v.parse(AccessSchema, {})
}
