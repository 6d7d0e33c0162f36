/** DSH's store of sessions. Older hosts keep a file for each and read by id; newer ones hand out handles. */
import { readdir, stat } from 'node:fs/promises'
import { basename, dirname, join } from 'node:path'
import type { Context } from '@deepseek-ai/cordis'
import { unlessMissing } from '../store/files.ts'
import { need, type SessionEvent, type SessionHeader } from './services.ts'
import { eventsIn, hasHandles, logPathOf } from './versions.ts'

export interface StoredSession {
  header: SessionHeader
  events: readonly SessionEvent[]
}

/** A session that is on disk. Its revision changes whenever its log does. */
export interface Listed {
  header: SessionHeader
  revision: string
}

interface Snapshot extends Listed {
  eventCount?: number
  sizeBytes?: number
}

interface OlderLog {
  meta: SessionHeader
  events: readonly SessionEvent[]
}

interface Handle {
  header: SessionHeader
  read(): Promise<Parameters<typeof eventsIn>[0]>
  close(): Promise<void>
}

interface OlderStore {
  list(): Promise<SessionHeader[]>
  listSnapshots(): Promise<Listed[]>
  locate(header: SessionHeader): { path: string } | undefined
  inspect(id: string): Promise<OlderLog>
  readFrom(id: string, seq: number): Promise<OlderLog>
}

interface NewerStore {
  list(): Promise<readonly Snapshot[]>
  stat(id: string): Promise<Snapshot | undefined>
  open(id: string, access: 'read'): Promise<Handle>
}

type Store = OlderStore | NewerStore

/** Throws while the store is not loaded, when DSH's own query would report every session as not found. */
function storeOf(ctx: Context): Store {
  return need(ctx, 'sessionPersistence') as Store
}

/** A session's whole log, with a turn that a crash left open shown as interrupted. */
export async function readRepaired(ctx: Context, id: string): Promise<StoredSession> {
  const store = storeOf(ctx)
  // The query of older hosts first opens every session's file, and fails if any one of them cannot be read.
  if (!hasHandles(store)) return fromOlderLog(await store.inspect(id))
  const { session, events } = await need(ctx, 'sessionQuery').readSession(id)
  return { header: session, events }
}

/** A session's whole log as it was written, which is cheaper to get. */
export async function readAsWritten(ctx: Context, id: string): Promise<StoredSession> {
  const store = storeOf(ctx)
  if (!hasHandles(store)) return fromOlderLog(await store.readFrom(id, 0))
  const handle = await store.open(id, 'read')
  const log = await handle.read().finally(() => handle.close())
  return { header: handle.header, events: eventsIn(log) }
}

function fromOlderLog({ meta, events }: OlderLog): StoredSession {
  return { header: meta, events }
}

/** Every session on disk. Those that the caller knows of may save the listing, which is slow on older hosts. */
export async function listStored(ctx: Context, known: SessionHeader[]): Promise<Listed[]> {
  const store = storeOf(ctx)
  if (hasHandles(store)) return (await store.list()).map(fromSnapshot)
  if (!store.locate({ id: 'any', createdAt: 0 })) return store.listSnapshots()
  const remaining = await statFiles(store, known)
  return (await areAllFiles(store, remaining)) ? remaining : statFiles(store, await store.list())
}

/** The folder that holds this session and no other, on a host that keeps one. */
export function sessionFolder(ctx: Context, header: SessionHeader): string | undefined {
  const path = logPathOf(storeOf(ctx), header)
  return path && basename(dirname(path)) === header.id ? dirname(path) : undefined
}

/** One session as `listStored` would give it. */
export async function statStored(ctx: Context, header: SessionHeader): Promise<Listed | undefined> {
  const store = storeOf(ctx)
  if (!hasHandles(store)) return (await statFiles(store, [header]))[0]
  const snapshot = await store.stat(header.id)
  return snapshot && fromSnapshot(snapshot)
}

/** A log only grows, so its length serves as a revision. DSH's own is not promised to hold across a restart. */
function fromSnapshot({ header, revision, eventCount, sizeBytes }: Snapshot): Listed {
  return { header, revision: `${header.createdAt}:${eventCount ?? sizeBytes ?? revision}` }
}

async function statFiles(store: OlderStore, headers: SessionHeader[]): Promise<Listed[]> {
  const listed = headers.map(async (header) => {
    const location = store.locate(header)
    const file = location && (await unlessMissing(stat(location.path)))
    return file ? { header, revision: `${file.size}:${file.mtimeMs}` } : []
  })
  return (await Promise.all(listed)).flat()
}

/** Whether the store holds these sessions and no others. Each has a folder, `<root>/<project>/<session>`. */
async function areAllFiles(store: OlderStore, sessions: Listed[]): Promise<boolean> {
  const folders = new Set(sessions.map(({ header }) => dirname(store.locate(header)?.path ?? '')))
  const [first] = folders
  if (!first) return false
  const projects = await subfolders(dirname(dirname(first)))
  const found = (await Promise.all(projects.map(subfolders))).flat()
  return found.length === folders.size && found.every((folder) => folders.has(folder))
}

async function subfolders(folder: string): Promise<string[]> {
  const entries = (await unlessMissing(readdir(folder, { withFileTypes: true }))) ?? []
  return entries.filter((entry) => entry.isDirectory()).map(({ name }) => join(folder, name))
}
