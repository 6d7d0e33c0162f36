import type { Answer, Request, Values } from '../api.ts'
import { pageWords } from './words.ts'

type Result = { ok: true; value: Answer } | { ok: false }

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

type Route = (typeof ROUTES)[number]

export function connect(rpc: () => Rpc): Call {
  let known: Route | undefined
  const send = async (request: Request): Promise<Answer> => {
    for (const route of known ? [known] : ROUTES) {
      try {
        const result = await rpc().call(route[0], route[1], request)
        if (!result.ok) continue
        known = route
        return result.value
      } catch {
        // The browser's own words, such as "Failed to fetch", help nobody.
      }
    }
    const { unreachable, unreachableNext } = pageWords().panel
    throw new Error(`${unreachable}\n${unreachableNext}`)
  }
  return async <Asked extends Request>(request: Asked) => {
    const answer = await send(request)
    if ('refusal' in answer) throw new Error(`${pageWords().panel.refusal[answer.refusal]} ${answer.detail}`.trim())
    return answer.value as ValueOf<Asked>
  }
}
