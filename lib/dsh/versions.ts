/** Every way in which DSH's releases differ. Each function looks for a feature, and none compares version numbers. */
import { readFile, realpath } from 'node:fs/promises'
import { findPackageJSON } from 'node:module'
import type { Context } from '@deepseek-ai/cordis'
import { find, type Agent } from './services.ts'

/** Newer hosts keep the root under a symbol, as their upgrade guide says, and throw at `ctx.root`. */
export function rootContext(ctx: Context): Context {
  try {
    return (Reflect.get(ctx, Symbol.for('cordis.root')) as Context | undefined) ?? ctx.root
  } catch {
    // This host offers neither. The plugin's own context will do, though a reload then interrupts its agents.
    return ctx
  }
}

/** Newer hosts refuse input to an agent that is being disposed. Releases differ on the code. */
export function isAgentClosed(error: unknown): boolean {
  return /^AGENT_(INPUT_)?CLOSED$/.test(String((error as { code?: unknown } | undefined)?.code))
}

/** Newer hosts let only one process write a session. */
export function isOwnedElsewhere(error: unknown): boolean {
  return error instanceof Error && error.name === 'SessionAlreadyOwnedError'
}

/** The ids of the messages that wait for an agent. Newer hosts close the inbox some time before `agent/disposed`. */
export function inboxIds({ inbox }: Agent): string[] | undefined {
  try {
    return [...inbox.nextTurn, ...inbox.nextStep].map(({ id }) => id)
  } catch {
    return undefined
  }
}

/** Older hosts have a single provider of answers to questions, the GUI. Newer ones ask through an event. */
export function hasSingleQuestionProvider(ctx: Context): boolean {
  return find(ctx, 'userQuestions')?.registerProvider !== undefined
}

/** On newer hosts an agent selects its model. On older ones each request has to be rerouted. */
export function modelSelectorOf(agent: Agent): Agent['model'] {
  return agent.model
}

/** An agent's running jobs. Older hosts know a job's owner by the agent, and newer ones by its id. */
export function jobsOf(ctx: Context, agent: Agent): { id: string; label: string; kill(): unknown }[] {
  const jobs = find(ctx, 'jobs')
  if (!jobs) return []
  // The wrong kind of owner is shown the jobs that belong to nobody.
  const unowned = new Set(jobs.list().map(({ id }) => id))
  return [agent, agent.id].flatMap((owner) =>
    jobs
      .list(owner)
      .filter(({ id, status }) => status === 'running' && !unowned.has(id))
      .map(({ id, label }) => ({ id, label, kill: () => jobs.kill(id, owner) })),
  )
}

/** The name and version of the program that runs the plugin, for diagnostics. DSH has no service that tells them. */
export async function hostRelease(): Promise<string> {
  try {
    const manifest = findPackageJSON(await realpath(process.argv[1] ?? '')) ?? ''
    const { name, version } = JSON.parse(await readFile(manifest, 'utf8')) as { name: string; version: string }
    return `${name} ${version}`
  } catch {
    // A packaged host may have no script or no manifest.
    return 'DSH of an unknown version'
  }
}
