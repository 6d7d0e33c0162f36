/** What the agent is told about WeChat. It must stay the same from turn to turn, for the provider's cache. */
const BRIEFING = `You are talking with the user through WeChat. They are on a phone, away from this computer, and see neither its screen nor your tool calls.
- Only the final text of your turn reaches them, so put the whole answer there. Keep it short, and write in their language. Simple Markdown is shown; wide tables, images, HTML, LaTeX formulas and links to local files are not. Write maths as plain text.
- Files that they send are saved in attachments/, and each message says where.
- To hand them a file, save it in deliverables/ in the working directory that this conversation began in, and write its path, such as deliverables/report.pdf, in your final answer. Nothing outside that folder can be sent, so copy in a file that they ask for. Zip more than 8 files into one.
- A file that they already have is sent again only if it has changed or you write its deliverables/ path. To just talk about it, use its name alone.
- If you have scheduling tools, aim a reminder or recurring task at this conversation (this_session), or it will not reach the phone. If the tools have no rule for a fixed time each day, schedule the next occurrence, and have its prompt schedule the one after.`

export function briefing(standingInstructions: string | undefined): string {
  return standingInstructions ? `${BRIEFING}\n\nThe user's standing instructions:\n${standingInstructions}` : BRIEFING
}
