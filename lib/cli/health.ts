import { join } from 'node:path'
import * as v from 'valibot'
import { finding, STARTUP_ERROR_FILE, type Finding } from '../report/health.ts'
import { readText } from '../store/files.ts'
import { inquire } from '../store/lock.ts'
import type { FindingKind } from '../text/wording/report.ts'
import { folder, report } from './terminal.ts'

const PATIENCE_MS = 5000

const KINDS = Object.keys(report.health) as FindingKind[]
const AnswerSchema = v.array(v.object({ kind: v.picklist(KINDS), detail: v.string() }))

export interface Verdict extends Finding {
  what: string
  next: string
}

/** Asks the running bridge, which also makes it take in a waiting login. Without one, tells why there is none. */
export async function askHealth(): Promise<Verdict[]> {
  return (await findings()).map((each) => {
    const [what, next] = report.health[each.kind](each.detail)
    return { ...each, what, next }
  })
}

async function findings(): Promise<Finding[]> {
  const answer = await inquire(folder, PATIENCE_MS)
  if (answer === undefined) {
    const reason = await readText(join(folder, STARTUP_ERROR_FILE))
    return [reason ? finding('failed', reason.trim()) : finding('absent')]
  }
  return v.is(AnswerSchema, answer) ? answer.map(({ kind, detail }) => finding(kind, detail)) : [finding('silent')]
}
