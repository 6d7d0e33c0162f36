export interface Row {
  measure: string
  result: string
  baseline?: string
  target?: string
  isMet?: boolean
}

const rounded = (value: number) => (Math.abs(value) < 100 ? value.toFixed(1) : value.toFixed(0))

const inUnit =
  (unit: string) =>
  (measure: string, value: number, most?: number): Row => ({
    measure,
    result: `${rounded(value)} ${unit}`,
    ...(most !== undefined && { target: `≤ ${Math.round(most)} ${unit}`, isMet: value <= most }),
  })

export const ms = inUnit('ms')
export const mib = inUnit('MiB')

export function ratio(measure: string, elapsedMs: number, baselineMs: number, most: number): Row {
  const factor = elapsedMs / baselineMs
  const result = `${rounded(elapsedMs)} ms, ${factor.toFixed(2)}×`
  return {
    measure,
    result,
    baseline: `${rounded(baselineMs)} ms`,
    target: `≤ ${most.toFixed(2)}×`,
    isMet: factor <= most,
  }
}

export function markdown({ measure, result, baseline = '', target = '', isMet }: Row) {
  return `| ${measure} | ${result} | ${baseline} | ${target}${isMet === false ? ' **missed**' : ''} |`
}
