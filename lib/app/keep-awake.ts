import { spawn } from 'node:child_process'
import type { Writable } from 'node:stream'
import type { Log } from '../store/log.ts'

/** ES_CONTINUOUS | ES_SYSTEM_REQUIRED */
const WINDOWS_SCRIPT = `
$power = Add-Type -PassThru -Name Power -MemberDefinition '[DllImport("kernel32.dll")] public static extern uint SetThreadExecutionState(uint state);'
if ($power::SetThreadExecutionState([uint32]2147483649) -eq 0) { exit 1 }
[Console]::In.ReadToEnd()`

/** Each holds its lock until its standard input closes, which also happens when this process is killed. */
const COMMANDS: Partial<Record<NodeJS.Platform, [string, ...string[]]>> = {
  darwin: ['caffeinate', '-i', 'cat'],
  linux: ['systemd-inhibit', '--what=sleep', '--who=dsh-wechat-queue', '--why=Answering WeChat messages', 'cat'],
  win32: [
    'powershell.exe',
    '-NoProfile',
    '-NonInteractive',
    '-EncodedCommand',
    Buffer.from(WINDOWS_SCRIPT, 'utf16le').toString('base64'),
  ],
}

/** Keeps the computer from going to sleep until the returned function is called. */
export function keepAwake(log: Log, platform = process.platform): () => void {
  const [program, ...args] = COMMANDS[platform] ?? []
  let lifeline: Writable | undefined
  let isOver = false
  const giveUp = (code?: string): void => {
    if (!isOver) log.warn('preventSleep is not available here', { platform, code })
    isOver = true
  }
  try {
    const child = program && spawn(program, args, { stdio: ['pipe', 'ignore', 'ignore'], windowsHide: true })
    if (!child) giveUp()
    else {
      child.on('error', (error: NodeJS.ErrnoException) => giveUp(error.code))
      child.on('exit', (code, signal) => giveUp(String(code ?? signal)))
      lifeline = child.stdin.on('error', () => undefined) // The program is gone, which has been logged.
    }
  } catch (error) {
    // Some refusals, such as a virus scanner's, are thrown instead of emitted.
    giveUp((error as NodeJS.ErrnoException).code)
  }
  return () => {
    isOver = true
    lifeline?.destroy()
  }
}
