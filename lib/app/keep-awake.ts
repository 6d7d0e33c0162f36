import { spawn } from 'node:child_process'
import type { Writable } from 'node:stream'
import { faultOf } from '../store/errors.ts'
import type { Log } from '../store/log.ts'

/**
 * Calls `SetThreadExecutionState(ES_CONTINUOUS | ES_SYSTEM_REQUIRED)`. The script is passed in the clear and compiles
 * nothing, as virus scanners distrust both. It has no double quotes, which Windows' command line would mangle.
 */
const WINDOWS_SCRIPT = [
  "$ErrorActionPreference = 'Stop'",
  "$assembly = [Reflection.Emit.AssemblyBuilder]::DefineDynamicAssembly([Reflection.AssemblyName]'KeepAwake', 'Run')",
  "$type = $assembly.DefineDynamicModule('KeepAwake').DefineType('Power', 'Public')",
  "$method = $type.DefinePInvokeMethod('SetThreadExecutionState', 'kernel32.dll', 'Public, Static', 'Standard', " +
    "[uint32], [type[]]@([uint32]), 'Winapi', 'Auto')",
  "$method.SetImplementationFlags('PreserveSig')",
  '$power = $type.CreateType()',
  'if ($power::SetThreadExecutionState([uint32]2147483649) -eq 0) { exit 1 }',
  '[Console]::In.ReadToEnd()',
].join('; ')

/** Each holds its lock until its standard input closes, which also happens when this process is killed. */
const COMMANDS: Partial<Record<NodeJS.Platform, [string, ...string[]]>> = {
  darwin: ['caffeinate', '-i', 'cat'],
  linux: ['systemd-inhibit', '--what=sleep', '--who=dsh-wechat-queue', '--why=Answering WeChat messages', 'cat'],
  win32: ['powershell.exe', '-NoProfile', '-NonInteractive', '-Command', WINDOWS_SCRIPT],
}

/**
 * Keeps the computer from going to sleep until the returned function is called. If that cannot be done, at once or
 * later, `onFailure` is called once with the system's error code or the program's exit status.
 */
export function keepAwake(log: Log, onFailure?: (code: string) => void, platform = process.platform): () => void {
  const [program, ...args] = COMMANDS[platform] ?? []
  let input: Writable | undefined
  let isOver = false
  const fail = (code: string): void => {
    if (isOver) return
    isOver = true
    log.warn('preventSleep is not available here', { platform, code })
    onFailure?.(code)
  }
  try {
    const child = program && spawn(program, args, { stdio: ['pipe', 'ignore', 'ignore'], windowsHide: true })
    if (!child) fail('ENOTSUP')
    else {
      child.on('error', (error) => fail(faultOf(error).code))
      child.on('exit', (code, signal) => fail(String(code ?? signal)))
      input = child.stdin.on('error', () => undefined) // The program is gone, which has been reported.
    }
  } catch (error) {
    // Some refusals, such as a virus scanner's, are thrown instead of emitted.
    fail(faultOf(error).code)
  }
  return () => {
    isOver = true
    input?.destroy()
  }
}
