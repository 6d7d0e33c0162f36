import { join } from 'node:path'
import * as v from 'valibot'
import { finding, STARTUP_ERROR_FILE, type Finding } from '../report/health.ts'
import { readText } from '../store/files.ts'
import { inquire } from '../store/lock.ts'
import type { FindingKind } from '../text/wording/report.ts'
import { folder, report } from './terminal.ts'

const PATIENCE_MS = 5000

const KINDS = Object.keys(report.health) as FindingKind[]
const GuestSchema = v.object({
  id: v.string(),
  name: v.string(),
  connection: v.optional(v.picklist(['connecting', 'connected', 'offline', 'logged-out', 'conflict'])),
  hasFullTools: v.boolean(),
})
const AnswerSchema = v.object({
  health: v.array(v.object({ kind: v.picklist(KINDS), detail: v.string() })),
  guests: v.array(GuestSchema),
})

export type GuestStatus = v.InferOutput<typeof GuestSchema>

export interface Verdict extends Finding {
  what: string
  next: string
}

/** Asks the running bridge, which also makes it take in waiting logins. Without one, tells why there is none. */
export async function askBridge(): Promise<{ health: Verdict[]; guests: GuestStatus[] }> {
  const { health, guests } = await answerOfBridge()
  const verdicts = health.map(({ kind, detail }) => {
    const [what, next] = report.health[kind](detail)
    return { ...finding(kind, detail), what, next }
  })
  return { health: verdicts, guests }
}

async function answerOfBridge(): Promise<v.InferOutput<typeof AnswerSchema>> {
  const answer = await inquire(folder, PATIENCE_MS)
  if (answer !== undefined) return v.is(AnswerSchema, answer) ? answer : { health: [finding('silent')], guests: [] }
  const reason = await readText(join(folder, STARTUP_ERROR_FILE))
  return { health: [reason ? finding('failed', reason.trim()) : finding('absent')], guests: [] }
}
