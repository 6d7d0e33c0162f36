/** Puts each of DSH's approvals and questions into the registry, and on to the desktop. The first answer wins. */
import type { Context } from '@deepseek-ai/cordis'
import pTimeout from 'p-timeout'
import * as v from 'valibot'
import { ANSWERED_AT_DESKTOP } from '../prompts/registry.ts'
import type { Decision, PromptRegistry, PromptRequest, Response } from '../prompts/registry.ts'
import { find, listen, type Agent, type ToolCall } from './services.ts'
import { answerTo, PLAN_UNANSWERED, QuestionsSchema, requestFor, type HostQuestion } from './questions.ts'
import { rootOf } from './session-ids.ts'
import { hasSingleQuestionProvider, isQuestionTimedOut } from './versions.ts'

/** More than one step of an agent's makes at once. */
const REMEMBERED_CALLS = 64

/** How long the desktop's side may take to let go of a prompt that the phone has answered. */
const CLEARING_MS = 1000

const APPROVAL_UNANSWERED =
  'This was not run: the user, who is on WeChat, did not answer the request in time. That is no refusal. Do not work around it; say what is left to do, and that they can ask you to try again.'
const DELEGATED = 'A subagent cannot ask the user, who is on WeChat. Put the open question into your final result.'

const PlanSchema = v.object({ plan: v.string() })

interface Request {
  agent?: Agent
  signal?: AbortSignal
}

interface ApprovalEvent extends Request {
  agent: Agent
  toolName: string
  callId?: string
  reason?: string
}

type Next = () => unknown

export function routePrompts(ctx: Context, registry: PromptRegistry): void {
  /** An approval request names its call, and leaves out what the call would do. */
  const latestCalls = new WeakMap<Agent, Map<string, unknown>>()
  /** What the model is told in place of DSH's own words, by the id of the call that was not approved. */
  const explanations = new WeakMap<Agent, Map<string, string>>()
  /** The subagents of a turn that a phone follows. They may outlive that turn, so they leave the asking to it. */
  const delegates = new WeakSet<Agent>()

  /**
   * Asks the desktop through `next`, and the phone through the registry. Gives the phone's decisions, one for each
   * request up to the first that lapses, or else what the desktop made of it.
   */
  async function askBoth(
    event: Request & { agent: Agent },
    requests: PromptRequest[],
    next: Next,
  ): Promise<Decision[] | { desktop: unknown }> {
    const { agent, signal: original } = event
    const over = new AbortController()
    const signal = AbortSignal.any([over.signal, ...(original ? [original] : [])])
    // The GUI clears its card when the signal on the event aborts. A frozen event only leaves that card stale.
    Reflect.set(event, 'signal', signal)
    const desktop = Promise.resolve().then(next)
    const settled = desktop
      .catch((error: unknown) => error)
      .then((outcome) => {
        if (isQuestionTimedOut(outcome)) over.abort()
        else if (!lacksScreen(outcome) || !registry.relayed.has(agent.id)) over.abort(ANSWERED_AT_DESKTOP)
      })
    const responses: Response[] = []
    for (const request of requests) {
      const response = await registry.ask(agent.id, request, signal)
      if (!response) return { desktop: await desktop.finally(() => Reflect.set(event, 'signal', original)) }
      responses.push(response)
      if (response.decision.kind === 'lapsed') break
    }
    over.abort()
    await pTimeout(settled, { milliseconds: CLEARING_MS, message: false })
    Reflect.set(event, 'signal', original)
    for (const { durable } of responses) await durable
    return responses.map(({ decision }) => decision)
  }

  async function onApproval(event: ApprovalEvent, next: Next): Promise<unknown> {
    const { agent, toolName: tool, callId = '', reason, signal } = event
    if (delegates.has(agent)) return 'rejected'
    const args = latestCalls.get(agent)?.get(callId)
    // After a kill, the log then shows that the call was only waiting. On a full disk the user is asked all the same.
    await find(ctx, 'sessions')
      ?.flush(agent.session)
      .catch(() => undefined)
    const answer = await askBoth(event, [{ kind: 'approval', tool, args, reason, cwd: agent.session.header.cwd }], next)
    if (signal?.aborted) return 'cancelled'
    if ('desktop' in answer) return answer.desktop
    const [decision] = answer
    if (decision?.kind === 'yes') return 'allowed-once'
    const isRefusal = decision?.kind === 'no'
    const why = isRefusal
      ? decision.remark && `The user rejected this, and said: ${decision.remark}`
      : APPROVAL_UNANSWERED
    if (why) explanations.set(agent, (explanations.get(agent) ?? new Map<string, string>()).set(callId, why))
    return isRefusal ? 'rejected' : 'unavailable'
  }

  async function askQuestions(
    event: Request & { agent: Agent },
    questions: HostQuestion[],
    next: Next,
    wrap = (value: object): object => value,
  ): Promise<unknown> {
    if (delegates.has(event.agent)) throw new Error(DELEGATED)
    const answer = await askBoth(event, questions.map(requestFor), next)
    if ('desktop' in answer) return answer.desktop
    return wrap({ answers: questions.map((question, index) => answerTo(question, answer[index])) })
  }

  function onQuestions(event: Request, next: Next): unknown {
    const parsed = v.safeParse(QuestionsSchema, event)
    return hasAgent(event) && parsed.success ? askQuestions(event, parsed.output.questions, next) : next()
  }

  async function reviewPlan(call: ToolCall & { agent: Agent }, next: Next): Promise<unknown> {
    const { agent, arguments: args } = call
    const planMode = find(ctx, 'agentPresets')?.serviceFor(agent, 'planMode') ?? find(ctx, 'planMode')
    if (!v.is(PlanSchema, args) || !planMode?.get(agent).active) return next()
    if (delegates.has(agent)) throw new Error(DELEGATED)
    const answer = await askBoth(call, [{ kind: 'plan', plan: args.plan }], next)
    if ('desktop' in answer) return answer.desktop
    const [decision] = answer
    if (decision?.kind === 'no') {
      throw new Error(`The user did not approve the plan. ${decision.remark ?? 'Ask what to change.'}`)
    }
    if (decision?.kind !== 'yes') throw new Error(PLAN_UNANSWERED)
    planMode.set(agent, false)
    return toolResult({ approved: true })
  }

  async function onTool(call: ToolCall, next: Next): Promise<unknown> {
    if (!hasAgent(call)) return next()
    // Where the GUI is the only provider of answers, the tools that ask are answered in its place.
    if (call.name === 'exit_plan_mode' && hasSingleQuestionProvider(ctx)) return reviewPlan(call, next)
    if (call.name === 'ask_user_question' && hasSingleQuestionProvider(ctx)) {
      const parsed = v.safeParse(QuestionsSchema, call.arguments)
      if (parsed.success) return askQuestions(call, parsed.output.questions, next, toolResult)
    }
    const result = await next()
    const why = explanations.get(call.agent)?.get(call.callId)
    if (explanations.get(call.agent)?.delete(call.callId)) throw new Error(why)
    return result
  }

  function rememberCall({ agent, callId, arguments: args }: ToolCall, next: Next): unknown {
    const calls = agent && [...(latestCalls.get(agent) ?? [])].slice(-REMEMBERED_CALLS)
    if (calls) latestCalls.set(agent, new Map([...calls, [callId, args]]))
    return next()
  }

  listen(ctx, 'agent/created', ({ agent }: { agent: Agent }) => {
    const { origin, parentSession = '' } = agent.session.header
    const parent = origin === 'subagent' && find(ctx, 'agents')?.get(parentSession)
    if (parent && (delegates.has(parent) || registry.relayed.has(rootOf(ctx, parent.session)))) delegates.add(agent)
  })
  // The GUI's listeners take every request and pass none on, so these go first.
  listen(ctx, 'tools/pre-execute', rememberCall, true)
  listen(ctx, 'approval/request', onApproval, true)
  listen(ctx, 'user-questions/request', onQuestions, true)
  listen(ctx, 'tools/execute', onTool, true)
}

function hasAgent<T extends Request>(event: T): event is T & { agent: Agent } {
  return event.agent !== undefined
}

function toolResult(value: object): object {
  return { isError: false, content: [], value }
}

/** Whether this is how DSH says that it has nowhere to ask, as in a profile without a web page. */
function lacksScreen(outcome: unknown): boolean {
  const { code, error } = (outcome ?? {}) as { code?: string; error?: { info?: { code?: string } } }
  return outcome === 'unavailable' || (code ?? error?.info?.code) === 'NO_PROVIDER'
}
