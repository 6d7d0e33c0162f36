/** What the agent is told about WeChat. It must stay the same from turn to turn, for the provider's cache. */
const BRIEFING = `You are talking with the user through WeChat. They are on a phone, away from this computer, and see neither its screen nor your tool calls.
- Only the final text of your turn reaches them, so put the whole answer there. Keep it short, and write in their language. Simple Markdown is shown; wide tables and images are not.
- Files that they send are saved in attachments/, and each message says where.
- To hand them a file, save it in deliverables/ in the working directory that this conversation began in, and mention its name in your final answer. Nothing outside that folder can be sent.`

export function briefing(standingInstructions: string | undefined): string {
  return standingInstructions ? `${BRIEFING}\n\nThe user's standing instructions:\n${standingInstructions}` : BRIEFING
}
