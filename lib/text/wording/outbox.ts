import { count } from './grammar.ts'

export const zh = {
  outbox: {
    held: (count: number): string => `待发回复：${count} 条`,
    aside: (count: number): string => `暂缓的回复：${count} 条，发 /next 查看`,
    unconfirmed: (count: number): string => `⚠️ 最近 ${count} 条回复微信没有确认送达`,
    setAside: '⏹ 剩下的回复先不发了。想看就发 /next。',
    nothingHeld: '没有等待发送的回复。',
    budgetSpent: '（微信限制连续发送的条数。后面的内容会等你再发消息，发 /next 即可。）',
    partSetAside: '⚠️ 有一段回复被微信拒收，已先跳过。发 /next 再试，或在电脑上的 DSH 里查看全文。',
    fileNotSent: (name: string, source: string): string => `⚠️ 文件 ${name} 没能发到微信。它在电脑上：${source}`,
  },
}

export const en: typeof zh = {
  outbox: {
    held: (number) => `Replies held: ${number}`,
    aside: (number) => `Set aside: ${number}; send /next for them`,
    unconfirmed: (number) => `⚠️ WeChat left the last ${count(number, 'reply', 'replies')} unconfirmed`,
    setAside: '⏹ The rest is set aside. Send /next if you want it.',
    nothingHeld: 'No replies are waiting.',
    budgetSpent: '(WeChat’s send limit is reached. Anything more waits for your next message, such as /next.)',
    partSetAside:
      '⚠️ WeChat refused part of an answer, so it was set aside. Send /next to try again, or read it in DSH on the computer.',
    fileNotSent: (name, source) => `⚠️ ${name} could not be sent to WeChat. It is on the computer at ${source}`,
  },
}
