// Tencent publishes no server contract, so a malformed field counts as absent and costs nothing but itself.
import * as v from 'valibot'

export function lenient<Output>(
  schema: v.GenericSchema<unknown, Output>,
): v.GenericSchema<unknown, Output | undefined> {
  return v.fallback(v.optional(schema), undefined)
}

export const text = lenient(v.pipe(v.string(), v.nonEmpty()))

export const integer = lenient(
  v.pipe(v.union([v.number(), v.pipe(v.string(), v.regex(/^-?\d+$/), v.transform(Number))]), v.safeInteger()),
)

/** Zero is how the server writes "not set". */
export const positive = lenient(v.pipe(integer, v.number(), v.minValue(1)))

export const id = lenient(v.pipe(v.union([v.string(), v.number()]), v.transform(String), v.notValues(['', '0'])))
