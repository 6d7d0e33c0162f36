import type { Context } from '@deepseek-ai/cordis'
import * as v from 'valibot'
import { find, listen, type Agent, type ToolCall } from './dsh.ts'
import { subjectOf } from './turn-digest.ts'

export interface ApprovalRequest {
  tool: string
  /** The command or path. */
  subject: string
  reason?: string
}

const QuestionSchema = v.looseObject({
  id: v.string(),
  question: v.string(),
  detail: v.optional(v.string()),
  options: v.optional(v.array(v.looseObject({ label: v.string(), description: v.optional(v.string()) })), []),
  multi_select: v.optional(v.boolean()),
  multiSelect: v.optional(v.boolean()),
  intent: v.optional(
    v.looseObject({ kind: v.string(), approve: v.optional(v.string()), reject: v.optional(v.string()) }),
  ),
})
const QuestionsSchema = v.object({ questions: v.pipe(v.array(QuestionSchema), v.nonEmpty()) })
const ElsewhereSchema = v.object({ workdir: v.string() })
const PlanSchema = v.object({ plan: v.string() })

export interface Question {
  text: string
  options: { label: string; description?: string }[]
  allowsSeveral: boolean
}

export interface Choice {
  selected: string[]
  custom?: string
}

/** The person in WeChat. The last two give `undefined` if no answer came. */
export interface Person {
  approve(request: ApprovalRequest, signal?: AbortSignal): Promise<boolean>
  ask(question: Question, signal?: AbortSignal): Promise<Choice | undefined>
  reviewPlan(plan: string, signal?: AbortSignal): Promise<{ approved: boolean; feedback?: string } | undefined>
}

/** More than one step of an agent's makes at once. */
const REMEMBERED_CALLS = 64

const UNANSWERED =
  'No answer came from the user, who is on WeChat. Go on with your best judgement, or stop and say what you need.'
const PLAN_UNANSWERED =
  'No review came from the user, who is on WeChat. Stay in plan mode and end your turn with the plan.'
const DELEGATED = 'A subagent cannot ask the user, who is on WeChat. Put the open question into your final result.'

/** Whom the subagents of a WeChat turn get. They may outlive that turn, so they leave the asking to their parent. */
const NOBODY: Person = {
  approve: () => Promise.resolve(false),
  ask: () => Promise.reject(new Error(DELEGATED)),
  reviewPlan: () => Promise.reject(new Error(DELEGATED)),
}

/**
 * Puts the approvals and questions of WeChat's turns to the person there. The GUI's listeners take everything and
 * wait for ever, so these go first, and pass on what belongs to the desktop.
 */
export class PromptRouter {
  readonly #ctx: Context
  readonly #personFor: (agent: Agent) => Person | undefined
  readonly #subagents = new WeakSet<Agent>()
  readonly #waiting = new Map<string, { place: 'wechat' | 'desktop' }[]>()
  /** An approval request names its call, and leaves out what the call would do. */
  readonly #latestCalls = new WeakMap<Agent, Map<string, unknown>>()

  constructor(ctx: Context, personFor: (agent: Agent) => Person | undefined) {
    this.#ctx = ctx
    this.#personFor = (agent) => (this.#subagents.has(agent) ? NOBODY : personFor(agent))
    listen(ctx, 'agent/created', this.#rememberSubagent.bind(this))
    listen(ctx, 'tools/pre-execute', this.#rememberCall.bind(this), true)
    listen(ctx, 'approval/request', this.#onApproval.bind(this), true)
    listen(ctx, 'user-questions/request', this.#onQuestions.bind(this), true)
    listen(ctx, 'tools/execute', this.#onTool.bind(this), true)
  }

  /** Where a session waits for a person, if it does. */
  waitingPlace(session: string): 'wechat' | 'desktop' | undefined {
    return this.#waiting.get(session)?.[0]?.place
  }

  #rememberSubagent({ agent }: { agent: Agent }): void {
    const { origin, parentSession } = agent.session.header
    const parent = origin === 'subagent' && parentSession && find(this.#ctx, 'agents')?.get(parentSession)
    if (parent && this.#personFor(parent)) this.#subagents.add(agent)
  }

  #rememberCall({ agent, callId, arguments: args }: ToolCall, next: () => unknown): unknown {
    if (agent && this.#personFor(agent)) {
      const calls = [...(this.#latestCalls.get(agent) ?? [])].slice(-REMEMBERED_CALLS)
      this.#latestCalls.set(agent, new Map([...calls, [callId, args]]))
    }
    return next()
  }

  #onApproval(
    request: { agent: Agent; toolName: string; callId?: string; reason?: string; signal?: AbortSignal },
    next: () => unknown,
  ): Promise<unknown> {
    const { agent, toolName, callId = '', reason, signal } = request
    return this.#route(agent, next, async (person) => {
      const args = this.#latestCalls.get(agent)?.get(callId)
      const isAllowed = await person.approve(
        { tool: toolName, subject: args ? subjectWithPlace(args) : '', reason },
        signal,
      )
      return signal?.aborted ? 'cancelled' : isAllowed ? 'allowed-once' : 'rejected'
    })
  }

  #onQuestions(request: { agent?: Agent; signal?: AbortSignal }, next: () => unknown): unknown {
    const parsed = v.safeParse(QuestionsSchema, request)
    if (!request.agent || !parsed.success) return next()
    return this.#route(request.agent, next, (person) => askAll(person, parsed.output.questions, request.signal))
  }

  /** A host with a single question provider has given it to the GUI, so there the tools themselves are answered. */
  #onTool({ name, arguments: args, agent, signal }: ToolCall, next: () => unknown): unknown {
    const isPrompt = name === 'ask_user_question' || name === 'exit_plan_mode'
    if (!isPrompt || !agent || !find(this.#ctx, 'userQuestions')?.registerProvider) return next()
    const success = (value: object): object => ({ isError: false, content: [], value })
    if (name === 'ask_user_question') {
      const parsed = v.safeParse(QuestionsSchema, args)
      if (!parsed.success) return next()
      return this.#route(agent, next, async (person) => success(await askAll(person, parsed.output.questions, signal)))
    }
    const planMode = find(this.#ctx, 'agentPresets')?.serviceFor(agent, 'planMode') ?? find(this.#ctx, 'planMode')
    if (!v.is(PlanSchema, args) || !planMode?.get(agent).active) return next()
    return this.#route(agent, next, async (person) => {
      const review = await person.reviewPlan(args.plan, signal)
      if (!review) throw new Error(PLAN_UNANSWERED)
      if (!review.approved)
        throw new Error(`The user did not approve the plan. ${review.feedback ?? 'Ask what to change.'}`)
      planMode.set(agent, false)
      return success({ approved: true })
    })
  }

  async #route(
    agent: Agent,
    atDesktop: () => unknown,
    inWeChat: (person: Person) => Promise<unknown>,
  ): Promise<unknown> {
    const person = this.#personFor(agent)
    const wait = { place: person ? 'wechat' : 'desktop' } as const
    this.#waiting.set(agent.id, [...(this.#waiting.get(agent.id) ?? []), wait])
    try {
      return await (person ? inWeChat(person) : atDesktop())
    } finally {
      const others = this.#waiting.get(agent.id)?.filter((other) => other !== wait) ?? []
      if (others.length > 0) this.#waiting.set(agent.id, others)
      else this.#waiting.delete(agent.id)
    }
  }
}

/** What `rm *` does depends on where it runs. */
function subjectWithPlace(args: unknown): string {
  return v.is(ElsewhereSchema, args) ? `# workdir: ${args.workdir}\n${subjectOf(args)}` : subjectOf(args)
}

type HostQuestion = v.InferOutput<typeof QuestionSchema>

/** One at a time. After a question that goes unanswered, the rest are not put. */
async function askAll(person: Person, questions: HostQuestion[], signal?: AbortSignal): Promise<object> {
  const answers: (Choice & { id: string })[] = []
  let isPresent = true
  for (const question of questions) {
    const choice: Choice | undefined = isPresent ? await askOne(person, question, signal) : undefined
    isPresent = choice !== undefined
    answers.push({ id: question.id, ...(choice ?? { selected: [], custom: UNANSWERED }) })
  }
  return { answers }
}

async function askOne(person: Person, question: HostQuestion, signal?: AbortSignal): Promise<Choice | undefined> {
  const { detail, intent, options } = question
  if (intent?.kind === 'plan-review' && intent.approve) {
    const review = await person.reviewPlan(detail ?? question.question, signal)
    if (review?.approved) return { selected: [intent.approve] }
    return { selected: [], custom: review ? (review.feedback ?? '') : PLAN_UNANSWERED }
  }
  // Newer hosts put some permissions as a question. Only the owner's /yes may grant one.
  if (intent?.kind === 'approval' && intent.approve && intent.reject) {
    const isAllowed = await person.approve({ tool: question.question, subject: detail ?? '' }, signal)
    return { selected: [isAllowed ? intent.approve : intent.reject] }
  }
  const text = detail ? `${question.question}\n\n${detail}` : question.question
  return person.ask({ text, options, allowsSeveral: question.multiSelect ?? question.multi_select ?? false }, signal)
}
