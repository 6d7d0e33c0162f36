/** Every wait of this folder, in milliseconds. Tests pass shorter ones. */
export const TIMINGS = {
  /** A send, or the request for an upload address. */
  call: 15_000,
  /** Typing, and the start notice. */
  lightCall: 10_000,
  /** All that happens after `close()`. */
  shutdown: 400,

  /** How long the server holds a poll, until it says otherwise. */
  longPoll: 35_000,
  longestPoll: 300_000,
  /** Added to a long poll, so that only a dead connection runs into the deadline. */
  pollGrace: 5_000,
  /** Least time between polls that bring nothing new. */
  idlePoll: 1_000,
  /** After an outage, a poll that has stayed open this long has not been turned down. */
  pollSettled: 2_000,
  /** A gateway error after this long means that the gateway tired of an idle poll. */
  latePoll: 5_000,
  /** How often an open poll looks at the time, and the gap between two looks that means sleep. */
  sleepCheck: 1_000,
  sleepGap: 5_000,
  retry: 1_000,
  longestRetry: 30_000,
  /** A poll that does not reach the server costs it nothing, and the user waits for the next one. */
  longestReconnect: 1_500,
  probe: 30_000,
  longestProbe: 600_000,

  typingBeat: 5_000,
  longestTypingRetry: 300_000,

  /** A download without a byte for this long is dead. */
  stall: 30_000,
  /** A trickle never stalls, and the messages behind it wait. */
  download: 3_600_000,
  longestTransferRetry: 15_000,
  uploadBase: 60_000,
  /** Uploads have been seen to crawl at 10 KB/s. */
  uploadPerKiB: 125,

  loginPause: 1_000,
  longestLoginRetry: 5_000,
  login: 480_000,
}

export type Timings = typeof TIMINGS

/** The wait after the given number of failures in a row. */
export function backoff(failures: number, first: number, longest: number): number {
  return Math.min(first * 2 ** (failures - 1), longest)
}
