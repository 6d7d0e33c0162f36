/** Counts what the server did that we did not expect, for diagnostics. It holds numbers only. */
const counts = {
  noDateHeader: 0,
  receivedWithoutId: 0,
  sentWithoutId: 0,
  noMessageType: 0,
  unknownItemType: 0,
  digestDiffers: 0,
  lateGatewayError: 0,
  cursorRejected: 0,
}

export type Anomaly = keyof typeof counts

export function countAnomaly(kind: Anomaly): void {
  counts[kind]++
}

/** For all logins together, since the plugin was loaded. */
export function anomalyCounts(): Record<Anomaly, number> {
  return { ...counts }
}
