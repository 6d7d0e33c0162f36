import type { Context } from '@deepseek-ai/cordis'
import { find, intercept, need, type ModelChoice } from './dsh.ts'
import type { SessionWatch } from './session-watch.ts'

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

export async function takesImages(ctx: Context, { provider, model }: Partial<ModelChoice>): Promise<boolean> {
  if (!provider || !model) return false
  const info = await find(ctx, 'llm')
    ?.resolveModelInfo(provider, model)
    .catch(() => undefined) // Unknown means no.
  return info?.inputModalities?.includes('image') ?? false
}

/** Makes `watch.model` the model of the bridge's turns from now on. */
export async function selectModel(watch: SessionWatch, model: ModelChoice): Promise<void> {
  watch.model = model
  // Each time, as the desktop may have chosen another meanwhile. DSH ignores a choice that changes nothing.
  await watch.agent.model?.select(model)
}

/** On a host whose agents cannot select a model, each request is rerouted instead. Gives what undoes that. */
export function rerouteRequests(watch: SessionWatch): (() => void)[] {
  if (watch.agent.model) return []
  const chosen = (): ModelChoice | undefined => (watch.current?.origin === 'desktop' ? undefined : watch.model)
  const reroute = async (_payload: unknown, next: () => Promise<ModelChoice>): Promise<ModelChoice> => {
    const request = await next()
    const model = chosen()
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
    const model = chosen()
    return model
      ? { ...assembly, variables: { ...assembly.variables, provider: model.provider, model: model.model } }
      : assembly
  }
  return [intercept(watch.agent, 'agent/request', reroute), intercept(watch.agent, 'system-prompt/assemble', rename)]
}
