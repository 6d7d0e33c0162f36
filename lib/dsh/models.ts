import type { Context } from '@deepseek-ai/cordis'
import { find, intercept, need, type Agent, type ModelChoice } from './services.ts'
import { modelSelectorOf } from './versions.ts'

/** DSH's present default, with whatever the user has chosen in its place. */
export function resolveModel(ctx: Context, { provider, model }: Partial<ModelChoice> = {}): ModelChoice {
  const standard = need(ctx, 'agentDefaultModel').currentSelection()
  return model
    ? { provider: provider ?? standard.provider, model }
    : { ...standard, provider: provider ?? standard.provider }
}

export async function listModels(ctx: Context): Promise<ModelChoice[]> {
  const llm = need(ctx, 'llm')
  const lists = llm.listProviders().map(async ({ id: provider }) => {
    const models = await llm.listModels(provider).catch(() => []) // A provider that is not set up offers nothing.
    return models.map(({ id }) => ({ provider, model: id }))
  })
  return (await Promise.all(lists)).flat()
}

/** Gives nothing for a model that cannot be looked up. */
export async function takesImages(
  ctx: Context,
  { provider, model }: Partial<ModelChoice>,
): Promise<boolean | undefined> {
  if (!provider || !model) return undefined
  const info = await find(ctx, 'llm')
    ?.resolveModelInfo(provider, model)
    .catch(() => undefined)
  return info && (info.inputModalities?.includes('image') ?? false)
}

/** On a host whose agents cannot select a model, each request is rerouted instead. Gives what undoes that. */
export function rerouteRequests(agent: Agent, wanted: () => Promise<ModelChoice | undefined>): (() => void)[] {
  const chosen = async (): Promise<ModelChoice | undefined> => (modelSelectorOf(agent) ? undefined : wanted())
  const reroute = async (_payload: unknown, next: () => Promise<ModelChoice>): Promise<ModelChoice> => {
    const request = await next()
    const model = await chosen()
    if (!model) return request
    const isSame = model.provider === request.provider && model.model === request.model
    const kept = { ...request }
    if (!isSame) delete kept.reasoningEffort // It was the other model's.
    return { ...kept, ...model }
  }
  const rename = async (
    _assembly: unknown,
    _context: unknown,
    next: () => Promise<{ variables: object }>,
  ): Promise<object> => {
    const assembly = await next()
    const model = await chosen()
    return model
      ? { ...assembly, variables: { ...assembly.variables, provider: model.provider, model: model.model } }
      : assembly
  }
  return [intercept(agent, 'agent/request', reroute), intercept(agent, 'system-prompt/assemble', rename)]
}
