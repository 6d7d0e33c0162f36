/** The forms in which logins are stored and handed from one process to another. */
import { hash } from 'node:crypto'
import * as v from 'valibot'
import { AccountSchema } from '../protocol/account.ts'

const { entries } = AccountSchema

const ScannedSchema = v.object({ ...entries, guest: v.optional(v.string()), handOver: v.optional(v.boolean()) })
const OwnerSchema = v.object({ ...entries, takesOverFrom: v.optional(v.string()) })
const GuestSchema = v.object({ ...entries, userId: v.string(), name: v.string() })

/** A new login. It is meant for a `guest` of that name, or else for the owner; with `handOver`, for a new owner. */
export type ScannedLogin = v.InferOutput<typeof ScannedSchema>

/** `takesOverFrom` is the former owner's `markOf`. It is stored with the login, so that no crash can part the two. */
export type OwnerLogin = v.InferOutput<typeof OwnerSchema>

/** The name is kept with the login, as a guest may be added while the bridge is off. */
export type GuestLogin = v.InferOutput<typeof GuestSchema>

/** These three give nothing for what is malformed. */
export const parseScanned = parser(ScannedSchema)
export const parseOwner = parser(OwnerSchema)
export const parseGuests = parser(v.object({ guests: v.array(GuestSchema) }))

/** Stands for a person without keeping their id. */
export function markOf(user: string | undefined): string | undefined {
  return user && hash('sha256', user).slice(0, 16)
}

function parser<T>(schema: v.GenericSchema<unknown, T>): (json: string) => T | undefined {
  return (json) => {
    const result = v.safeParse(v.pipe(v.string(), v.trim(), v.parseJson(), schema), json)
    return result.success ? result.output : undefined
  }
}
