import { tailLog } from '../store/log.ts'

/** Whether a log line is about a message whose id has this ending. Every line is about the empty one. */
export function isAbout(line: string, ending: string): boolean {
  // A bubble that several messages share lists them all.
  const ids = / id="?([^\s"]+)/.exec(line)?.[1]?.split(',') ?? []
  return ending === '' || ids.some((id) => id.endsWith(ending))
}

export function logTail(folder: string, count: number, ending = ''): Promise<string[]> {
  return tailLog(folder, count, ending, (line) => isAbout(line, ending))
}
