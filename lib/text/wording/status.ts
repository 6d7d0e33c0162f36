import { capital, timeEn, timeZh } from './grammar.ts'

export const zh = {
  status: {
    idle: '✅ 空闲',
    running: (subject: string, ms: number, step: string): string => `${subject}已用 ${timeZh(ms)}，${step}`,
    background: (items: string[]): string => `▶️ 后台运行中：${items.join('、')}`,
    reminders: '⏰ 有定时任务，想查看或取消就告诉智能体',
    remindersElsewhere: (codes: string[]): string =>
      `⏰ 别的对话里有定时任务。要查看或取消，先发 ${codes.map((code) => `/sessions ${code}`).join(' 或 ')} 回到那里，再告诉智能体`,
    remindersByQuote: '⏰ 别的对话里有定时任务。要查看或取消，请引用设定它时收到的回复，再告诉智能体',
    away: '电脑上的任务会发到这里，发 /back 结束',
    context: (percent: number): string => `上下文已用 ${percent}%`,
    waiting: (count: number): string => `排队：${count} 条`,
    gaps: '⚠️ 消息记录有损坏的行，详见日志',
    connection: {
      connecting: '连接：正在连接',
      connected: '连接：正常',
      offline: '连接：已断开，正在重连',
      'logged-out': '连接：登录已失效，请在 DSH 里重新扫码',
      conflict: '连接：另一个程序也在用这个微信机器人',
    },
    ownConversation: '对话：微信里的对话',
    boundConversation: (title: string): string => `对话：电脑上的「${title}」`,
    fact: (name: string, value: string): string => `${name}：${value}`,
  },
}

export const en: typeof zh = {
  status: {
    idle: '✅ Idle',
    running: (subject, ms, step) => `${capital(subject)}, for ${timeEn(ms)}: ${step}`,
    background: (items) => `▶️ In the background: ${items.join(', ')}`,
    reminders: '⏰ Something is scheduled; ask the agent to list or cancel it',
    remindersElsewhere: (codes) =>
      `⏰ Something is scheduled in another conversation. To list or cancel it, go back with ${codes.map((code) => `/sessions ${code}`).join(' or ')} and ask the agent`,
    remindersByQuote:
      '⏰ Something is scheduled in another conversation. To list or cancel it, quote the reply that you got on setting it, and ask the agent',
    away: 'Desktop tasks come here, until /back',
    context: (percent) => `context ${percent}% full`,
    waiting: (number) => `Waiting: ${number}`,
    gaps: '⚠️ The journal has damaged lines; see the log',
    connection: {
      connecting: 'Connection: connecting',
      connected: 'Connection: good',
      offline: 'Connection: down',
      'logged-out': 'Connection: logged out; scan again in DSH',
      conflict: 'Connection: another program is using this bot',
    },
    ownConversation: 'Conversation: your own',
    boundConversation: (title) => `Conversation: “${title}” on the desktop`,
    fact: (name, value) => `${name}: ${value}`,
  },
}
