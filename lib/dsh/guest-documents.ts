import { resolve } from 'node:path'
import type { Context } from '@deepseek-ai/cordis'
import { readOfficeText } from '../text/office.ts'
import type { ToolCall } from './services.ts'
import { pathInGuestFolder } from './guest-paths.ts'
import { TEXT_OUTPUT } from './tools.ts'

/** In characters. DSH moves a result of over 50,000 bytes to a file that a guest cannot reach. */
const PAGE = 15_000

/** Reads Office files for an agent that has no shell to do it with. */
export function documentTool(ctx: Context): object {
  return {
    name: 'read_document',
    description:
      'Read the text of a .docx, .xlsx or .pptx file. Pictures, headers, footnotes and automatic numbering are left out. Spreadsheet cells other than dates come unformatted: 5% is 0.05, and a duration is in days.',
    parameters: {
      type: 'object',
      properties: {
        file_path: { type: 'string' },
        offset: { type: 'number', description: 'How many characters to skip. Defaults to 0.' },
      },
      required: ['file_path'],
    },
    output: TEXT_OUTPUT,
    async execute(args: { file_path?: unknown; offset?: unknown }, { agent, signal }: ToolCall): Promise<string> {
      const path = pathInGuestFolder(ctx, agent, args.file_path)
      const cwd = agent?.session.header.cwd
      if (!path || !cwd) throw new Error('file_path must name a file in the working directory.')
      const offset = Number(args.offset ?? 0)
      if (!Number.isInteger(offset) || offset < 0) throw new Error('offset must be a whole number, 0 or more.')
      const text = await readOfficeText(resolve(cwd, path), offset, PAGE + 1, signal)
      if (text.length <= PAGE) return text.trim() ? text : '(No text.)'
      const page = text.slice(0, PAGE).replace(/[\ud800-\udbff]$/, '') // Never half a character.
      return `${page}\n(There is more. Go on with offset ${offset + page.length}.)`
    },
  }
}
