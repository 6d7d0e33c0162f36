/** Reads the message with which DSH's scheduler begins a turn. It has one form for a single reminder, one for several. */
import * as v from 'valibot'

const PromptSchema = v.pipe(v.string(), v.parseJson(), v.string())
const BatchSchema = v.pipe(
  v.string(),
  v.parseJson(),
  v.array(v.object({ reminder_prompt: v.string(), occurrence_at: v.optional(v.string()) })),
)

/** What the reminders say, and when the first was due. Of a message in an unknown form, nothing is known. */
export function dueReminders(messages: string[]): { text: string; dueAt?: string } {
  const reminders = messages.flatMap((message) => {
    const field = (name: string): string | undefined => new RegExp(`(?:^|\\n)${name}: ([^\\n]*)`).exec(message)?.[1]
    const batch = v.safeParse(BatchSchema, field('reminders_json'))
    if (batch.success) return batch.output
    const single = v.safeParse(PromptSchema, field('reminder_prompt_json'))
    return single.success ? [{ reminder_prompt: single.output, occurrence_at: field('occurrence_at') }] : []
  })
  const times = reminders.map(({ occurrence_at: at = '' }) => Date.parse(at)).filter(Number.isFinite)
  return {
    text: reminders.map(({ reminder_prompt: prompt }) => prompt).join(' / '),
    dueAt: times.length > 0 ? new Date(Math.min(...times)).toISOString() : undefined,
  }
}
