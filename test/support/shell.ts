// The tests write their shell commands for bash. On Windows DSH has only PowerShell, so there they are translated.

/** All the bash that the tests use and that PowerShell does not read the same way. */
const TRANSLATIONS: [RegExp, string][] = [
  [/until \[ -e (\S+) \]; do sleep [\d.]+; done/g, "while (-not (Test-Path '$1')) { Start-Sleep -Milliseconds 50 }"],
  [/\$\$/g, '$PID'],
  [/\becho ([^;>]+) >> ([^\s;]+)/g, 'Add-Content -NoNewline -Path \'$2\' -Value "$1`n"'],
  [/\becho ([^;>]+) > ([^\s;]+)/g, '$null = New-Item -Force \'$2\' -Value "$1`n"'],
  [/\bprintf ([^;>]+) > ([^\s;]+)/g, '$null = New-Item -Force \'$2\' -Value "$1"'],
  [/(?<=^|; |&& )echo ([^;]+)/g, 'echo "$1"'],
  [/\btouch ([^\s;]+)/g, "$null = New-Item -Force '$1'"],
  [/\bmkdir (?:-p )?([^\s;]+)/g, "$null = New-Item -Force -ItemType Directory '$1'"],
  [/\bsleep ([\d.]+)/g, 'Start-Sleep -Milliseconds ($1 * 1000)'],
  [/^true$/, '$null'],
  [/\bexec /g, ''],
  [/ && /g, '; '],
]

/** The original follows as a comment, for the tests that look for it on an approval card. */
export function toPowerShell(command: string) {
  const translated = TRANSLATIONS.reduce((text, [pattern, replacement]) => text.replace(pattern, replacement), command)
  return `$ErrorActionPreference = 'Stop'; ${translated} # ${command}`
}

/** DSH's shell tool on this system. */
export const SHELL_TOOL = process.platform === 'win32' ? 'pwsh' : 'bash'

export const forShellTool = (command: string) => (SHELL_TOOL === 'pwsh' ? toPowerShell(command) : command)
