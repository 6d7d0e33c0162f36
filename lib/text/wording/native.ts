/** DSH answers its own commands in English. A line that is not known here is passed on as it is. */
type Translations = [line: RegExp, replacement: string][]

const PHASES = { active: '进行中', paused: '已暂停', blocked: '遇到阻碍', complete: '已完成' }

export const zh: { native: Translations } = {
  native: [
    [/^Goal$/, '当前目标'],
    [/^Goal created$/, '🎯 已设定目标，做完会告诉你。发 /stop 可以停止。'],
    [/^Goal updated$/, '目标已修改。'],
    [/^Goal paused$/, '目标已暂停。'],
    [/^Goal resumed$/, '🎯 接着做目标。'],
    [/^Goal cleared\.$/, '目标已清除。'],
    [/^No goal (is currently set|to clear).*/, '现在没有目标。发 /goal 加上要做的事来设定。'],
    [
      /^A goal is already .*/,
      '这个对话已经有一个没做完的目标。先发 /goal clear 清除它，再设定新的；发 /goal 可以查看。',
    ],
    [/^Goal editing requires .*/, '要修改目标，请发 /goal edit 加上新的内容。'],
    [/^The goal command is not valid .*/, '目标现在的状态不能这样操作。发 /goal 查看状态，或发 /goal clear 清除。'],
    ...Object.entries(PHASES).map(([name, words]): Translations[number] => [
      new RegExp(`^Status: ${name}$`),
      `状态：${words}`,
    ]),
    [/^Objective: /, '内容：'],
    [/^Blocker: /, '阻碍：'],
    [/^Rounds: (\d+)\/(\d+)$/, '已做 $1 轮，最多 $2 轮'],
    [/^Activation: disarmed$/, '现在没有在做。'],
    [/^Commands: .*\/goal resume.*/, '发 /goal resume 接着做，或发 /goal clear 清除。'],
    [/^(Activation: armed|(Commands|Usage): \/goal.*)$/, ''],
    [
      /^(Plan mode on|Entering plan mode)\b.*/,
      '已进入计划模式：智能体会先给出计划，等你同意再动手。发 /plan off 退出。',
    ],
    [/^(Plan mode (off|entry cancelled|is already inactive)|Leaving plan mode)\b.*/, '已退出计划模式。'],
    [/^Usage: \/compact.*/, '/compact 后面不能跟内容，请单独发送。'],
    [/^Compacted (\d+) history items.*/, '已把 $1 条历史内容压缩成摘要。'],
    [/^No compactable history yet\.$/, '对话还很短，不需要压缩。'],
  ],
}

export const en: typeof zh = { native: [] }

export function translate(text: string, translations: Translations): string {
  const translated = text.split('\n').map((line) => {
    const known = translations.find(([pattern]) => pattern.test(line))
    return known ? line.replace(...known) : line
  })
  return translated.join('\n').trim()
}
