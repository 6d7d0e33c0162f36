// What a reader of the phone learns from a bubble.

const PATTERNS = {
  /** A paragraph of an answer. The detail is its number. */
  part: /\((?<label>[a-z]+\d{5}) part (?<detail>\d+)\)/g,
  /** The detail is the reason. */
  failed: /“(?<label>[a-z]+\d{5})” did not finish\. (?<detail>.*)/g,
  /** The detail is what the same /stop has ended before it. */
  stopped: /(?<=(?:⏹ Stopped|Withdrew) (?<detail>(?:[^\n,]+, )*)“)(?<label>[a-z]+\d{5})”/g,
  /** It waited too long to run unasked. */
  stale: /(?<=not carried out unasked:(?:\n· .*)*\n· “)(?<label>[a-z]+\d{5})”/g,
  /** The detail is how many more the list of those leaves out. */
  'more-stale': /(?<=not carried out unasked:(?:\n· .*)*\n)…and (?<detail>\d+) other/g,
  retrying: /🔁 Retrying “(?<label>[a-z]+\d{5})”/g,
  'job-ended':
    /(?<=(?:(?:No result will come|has not reported on it):(?:\n· .*)*\n· |⏹ Stopped .*)the background command .*)(?<label>job\d{5})/g,
  /** The notice of a turn that the agent began. It does not say which job began it. */
  'own-turn-ended': /The background task did not finish|⏹ Stopped the background task|· the background task, .* ago/g,
  /** The detail is its code. */
  card: /(?:🔐|❓)[^]*?(?<label>[a-z]+\d{5})[^]*?\(code (?<detail>\d{3})\)/g,
  'needs-code': /Once you see it, send \/yes or \/no with its code/g,
  /** The detail is the list. */
  'retry-which': /Retry which\?\n(?<detail>(?:.+\n)+)/g,
  'no-retry': /There is nothing to retry|That one has been retried already|That \/retry was sent long ago/g,
  'new-conversation': /Started a new conversation/g,
  'budget-spent': /WeChat’s send limit is reached/g,
}

export interface Mark {
  type: keyof typeof PATTERNS
  label: string
  detail: string
}

/** In the order in which they stand. One bubble may hold several replies. */
export function marksIn(text = ''): Mark[] {
  return Object.entries(PATTERNS)
    .flatMap(([type, pattern]) => Array.from(text.matchAll(pattern), (match) => ({ type, match })))
    .sort((a, b) => a.match.index - b.match.index)
    .map(({ type, match: { groups } }) => ({ type, label: groups?.label ?? '', detail: groups?.detail ?? '' }) as Mark)
}

/** Whether it stands in for an answer. */
export const isNotice = ({ type }: Mark) => ['failed', 'stopped', 'stale'].includes(type)
