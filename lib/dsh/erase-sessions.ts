import { rm } from 'node:fs/promises'
import { basename } from 'node:path'
import type { Context } from '@deepseek-ai/cordis'
import { disposeAgent } from './acquire.ts'
import { haltAgents } from './background.ts'
import { find, need } from './services.ts'
import { listStored, sessionFolder } from './session-store.ts'
import { dropCachedProjections } from './versions.ts'

/** The conversations whose ids begin with `prefix` and that were begun `before` this time. */
export interface SessionRange {
  prefix: string
  before: number
}

/**
 * Deletes conversations from DSH's store, with their subagents' and forks'. DSH has no call for that, so it takes a
 * store that keeps a folder for each. What cannot be deleted yet, as while a GUI holds its agent, is archived instead,
 * and its range is given back for a later start.
 */
export async function eraseSessions(ctx: Context, ranges: SessionRange[]): Promise<SessionRange[]> {
  const agents = need(ctx, 'agents')
  const stored = await listStored(ctx, [])
  const all = [...stored, ...agents.list().map(({ session }) => session)].map(({ header }) => header)
  const headers = [...new Map(all.map((header) => [header.id, header])).values()]
  const left: SessionRange[] = []
  for (const range of ranges) {
    const family = headers.filter(({ id, createdAt }) => id.startsWith(range.prefix) && createdAt < range.before)
    for (const { id } of family) family.push(...headers.filter((each) => each.parentSession === id))
    const live = family.flatMap(({ id }) => agents.get(id) ?? [])
    haltAgents(ctx, live)
    for (const agent of live) await disposeAgent(agent)
    // All or none, and children first: they are found only through their parents.
    const folders = family.reverse().map((header) => (agents.get(header.id) ? undefined : sessionFolder(ctx, header)))
    if (folders.every((folder) => folder !== undefined)) {
      for (const folder of folders) await rm(folder, { recursive: true, force: true, maxRetries: 3 })
      for (const { id } of family) await dropCachedProjections(ctx, id)
    } else {
      left.push(range)
      const shown = family.filter(({ origin }) => origin !== 'subagent')
      for (const { id } of shown) await find(ctx, 'workspaceRegistry')?.archiveSession(id)
    }
    const isBack = headers.some(({ id, createdAt }) => id.startsWith(range.prefix) && createdAt >= range.before)
    if (!isBack) await removeGroup(ctx, range.prefix)
  }
  return left
}

/** Takes a guest's folder, which is named like their conversations, out of the sidebar. */
async function removeGroup(ctx: Context, prefix: string): Promise<void> {
  const registry = find(ctx, 'workspaceRegistry')
  const group = registry?.list().find(({ path }) => `${basename(path)}-` === prefix)
  if (group) await registry?.delete(group.id)
}
