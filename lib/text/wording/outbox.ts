import { count } from './grammar.ts'

export const zh = {
  outbox: {
    held: (count: number): string => `待发回复：${count} 条`,
    aside: (count: number): string => `暂缓的回复：${count} 条，发 /next 查看`,
    offerResend: (count: number): string => `⚠️ 之前有 ${count} 条回复可能没送到，发 /resend 补发。`,
    missingFiles: (count: number): string => `⚠️ 有 ${count} 个文件没发出去，发 /resend 补发。`,
    setAside: '⏹ 剩下的回复先不发了。想看就发 /next。',
    nothingHeld: '没有等待发送的回复。',
    nothingToResend: '没有需要补发的回复。',
    budgetSpent: '（微信不让机器人连发太多条。要看后面的内容，请发 /next。）',
    partSetAside: '⚠️ 有一段回复被微信拒收，已先跳过。发 /next 再试，或在电脑上的 DSH 里查看全文。',
    fileNotSent: (name: string, source: string): string =>
      `⚠️ 文件 ${name} 没能发到微信，发 /resend 再试。${source && `它在电脑上：${source}`}`,
    fullTextFollows: '（内容较长，全文见随后的文件。）',
    fullTextName: '完整回复.txt',
    fullTextNotSent: '⚠️ 全文的文件没能发到微信，剩下的内容改为分条发送。',
    writtenAt: (time: string): string => `（写于 ${time}）`,
  },
}

export const en: typeof zh = {
  outbox: {
    held: (number) => `Replies held: ${number}`,
    aside: (number) => `Set aside: ${number}; send /next for them`,
    offerResend: (number) =>
      `⚠️ ${count(number, 'earlier reply', 'earlier replies')} may not have reached you. Send /resend to try again.`,
    missingFiles: (number) => `⚠️ ${count(number, 'file', 'files')} could not be sent. Send /resend to try again.`,
    setAside: '⏹ The rest is set aside. Send /next if you want it.',
    nothingHeld: 'No replies are waiting.',
    nothingToResend: 'There is nothing to resend.',
    budgetSpent: '(WeChat’s send limit is reached. Anything more waits for your next message, such as /next.)',
    partSetAside:
      '⚠️ WeChat refused part of an answer, so it was set aside. Send /next to try again, or read it in DSH on the computer.',
    fileNotSent: (name, source) =>
      `⚠️ ${name} could not be sent to WeChat. Send /resend to try again.${source && ` It is on the computer at ${source}`}`,
    fullTextFollows: '(The full text follows as a file.)',
    fullTextName: 'full-answer.txt',
    fullTextNotSent: '⚠️ The file with the full text could not be sent, so the rest follows as messages.',
    writtenAt: (time) => `(Written ${time})`,
  },
}
