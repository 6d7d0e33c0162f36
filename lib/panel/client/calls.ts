import type { Answer, Request, Values } from '../api.ts'
import { pageWords } from './words.ts'

type Result = { ok: true; value: Answer } | { ok: false; error: { message: string } }

export interface Rpc {
  call(channel: string, endpoint: string, payload: object): Promise<Result>
}

type ValueOf<Asked extends Request> = Asked['action'] extends keyof Values ? Values[Asked['action']] : unknown

/** Rejects with an error whose message can be shown. */
export type Call = <Asked extends Request>(request: Asked) => Promise<ValueOf<Asked>>

/** Makes a change, shows any refusal, and gives whether it was made. Never rejects. */
export type Act = (request: Request) => Promise<boolean>

/** Newer hosts offer the first, and older ones the second. */
const ROUTES = [
  ['/api', 'wechat-queue/call'],
  ['/wechat-queue', 'call'],
] as const

export function connect(rpc: () => Rpc): Call {
  let known: (typeof ROUTES)[number] | undefined
  const send = async (request: Request): Promise<Result> => {
    if (known) return rpc().call(known[0], known[1], request)
    // The first request only reads, so it does no harm to make it twice.
    return Promise.any(
      ROUTES.map(async (route) => {
        const result = await rpc().call(route[0], route[1], request)
        if (!result.ok) throw new Error(result.error.message)
        known = route
        return result
      }),
    ).catch((error: unknown) => Promise.reject((error as AggregateError).errors.at(-1) as Error))
  }
  return async <Asked extends Request>(request: Asked) => {
    const result = await send(request)
    if (!result.ok) throw new Error(result.error.message)
    const answer = result.value
    if ('refusal' in answer) throw new Error(`${pageWords().panel.refusal[answer.refusal]} ${answer.detail}`.trim())
    return answer.value as ValueOf<Asked>
  }
}
