// Stand-ins for each system's way of staying awake. Like the real ones, they last as long as their input does.
import { existsSync, readFileSync, writeFileSync } from 'node:fs'
import { delimiter, join } from 'node:path'

const PROGRAMS = ['caffeinate', 'systemd-inhibit', 'powershell.exe']

/** They are shell scripts. */
export const noStandIns = process.platform === 'win32'

export function sleepInhibitors(folder: string) {
  const record = join(folder, 'record')
  const script = `#!/bin/sh\necho "held \${0##*/} $*" >> '${record}'\ncat\necho released >> '${record}'\n`
  for (const program of PROGRAMS) writeFileSync(join(folder, program), script, { mode: 0o755 })
  const lines = () => (existsSync(record) ? readFileSync(record, 'utf8').split('\n').filter(Boolean) : [])
  return {
    PATH: `${folder}${delimiter}${process.env.PATH}`,
    /** The command line of each start. */
    started: () => lines().flatMap((line) => /^held (.*)/.exec(line)?.[1] ?? []),
    /** How many are running. */
    holding: () => lines().reduce((sum, line) => sum + (line === 'released' ? -1 : 1), 0),
  }
}
