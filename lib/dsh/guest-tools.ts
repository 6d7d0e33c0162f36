/** Which tools a guest's agent may call, and with what. */
import type { Context } from '@deepseek-ai/cordis'
import { find, type Agent, type ToolCall } from './services.ts'
import { documentTool } from './guest-documents.ts'
import { isPlainPattern, isReserved, pathInGuestFolder } from './guest-paths.ts'
import { toolNamesOf } from './versions.ts'

export type GuestLevel = 'confined' | 'full'

/** For each agent, the level that its list of tools was made for, and what undoes that. */
export type ShownTools = WeakMap<Agent, { level: GuestLevel; undo: (() => void)[] }>

/** `target` is a path that is written to; `files` is a list of `{ path }`; `pattern` is a glob. */
type ArgumentKind = 'path' | 'target' | 'files' | 'pattern' | 'other'

/** Every argument is listed, because one that DSH adds later could be a path. That also bars `sandbox_permissions`. */
const FILE_TOOLS = new Map<string, Partial<Record<string, ArgumentKind>>>([
  ['read', { file_path: 'path', offset: 'other', limit: 'other' }],
  ['read_image', { file_path: 'path' }],
  ['read_document', { file_path: 'path', offset: 'other' }],
  ['write', { file_path: 'target', content: 'other' }],
  ['edit', { file_path: 'target', old_string: 'other', new_string: 'other', replace_all: 'other' }],
  ['glob', { pattern: 'pattern', path: 'path' }],
  ['grep', { pattern: 'other', path: 'path', include: 'pattern' }],
  ['present', { files: 'files' }],
])

/** Without the last three, a guest's /plan or /goal could never end. */
const OTHER_TOOLS = ['web_search', 'todo_write', 'ask_user_question', 'exit_plan_mode', 'get_goal', 'update_goal']

export const GUEST_RULES = `This user is a guest on someone else's computer. You can read, search, write and edit files in the working directory (use relative paths), read Word, Excel and PowerPoint files with read_document, search the web, keep a to-do list and ask questions. To hand over a file, write it as text (such as .md, .csv or .html) in deliverables/. There is no shell, subagent, skill, schedule or page fetching, no other file is within reach, and no approval changes that. PDF, .doc and .xls files cannot be read: ask for the text, or for a .docx or .xlsx. If a task needs more, say so.`

const OUTSIDE =
  'A guest can reach only files in the working directory. Use a plain relative path or pattern, without ".." or links that lead out. If output was stored elsewhere, ask for less of it at a time.'

const RESERVED = 'A guest cannot write hidden files, or files that Git or DSH would obey. Choose another name.'

export function isAllowed(tool: string, level: GuestLevel): boolean {
  return level === 'full' ? !/^(wechat|welink)_/.test(tool) : FILE_TOOLS.has(tool) || OTHER_TOOLS.includes(tool)
}

export function reasonToDeny(ctx: Context, call: ToolCall, level: GuestLevel): string | undefined {
  if (!isAllowed(call.name, level)) {
    return `Only the owner of this computer may use this tool. ${level === 'full' ? 'Do without it.' : GUEST_RULES}`
  }
  const kinds = FILE_TOOLS.get(call.name)
  if (level === 'full' || !kinds) return undefined

  const locate = (path: unknown): string | undefined => pathInGuestFolder(ctx, call.agent, path)
  // A search without a path starts in the current directory.
  if (!locate('.')) return OUTSIDE
  for (const [name, value] of Object.entries(call.arguments ?? {})) {
    const kind = Object.hasOwn(kinds, name) ? kinds[name] : undefined
    if (!kind)
      return `A guest cannot use the argument "${name}". Call again with only: ${Object.keys(kinds).join(', ')}.`
    if (!staysInside(kind, value, locate)) return OUTSIDE
    if (kind === 'target' && isReserved(locate(value) ?? '')) return RESERVED
  }
  return undefined
}

function staysInside(kind: ArgumentKind, value: unknown, locate: (path: unknown) => string | undefined): boolean {
  if (kind === 'other') return true
  if (kind === 'pattern') return isPlainPattern(value)
  if (kind === 'files') return Array.isArray(value) && value.every((file?: { path?: unknown }) => locate(file?.path))
  return locate(value) !== undefined
}

/** Hides what the agent may not call, and gives a confined one `read_document`. Denying does not depend on this. */
export function updateShownTools(shown: ShownTools, agent: Agent, level: GuestLevel): void {
  const tools = find(agent.ctx, 'tools')
  if (!tools) return
  let state = shown.get(agent)
  if (state?.level !== level) {
    for (const undo of state?.undo ?? []) undo()
    state = { level, undo: [] }
    shown.set(agent, state)
    if (level === 'confined') state.undo.push(tools.register(documentTool(agent.ctx)))
  }
  for (const name of toolNamesOf(agent).filter((tool) => !isAllowed(tool, level))) {
    try {
      state.undo.push(tools.restrict({ deny: [name] }))
    } catch {
      // DSH cannot hide a tool that was registered on the agent itself.
    }
  }
}
