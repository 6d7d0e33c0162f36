import { fenced, lines, numbered } from '../format.ts'
import { timeEn, timeZh } from './grammar.ts'

export const zh = {
  prompt: {
    approval: (tool: string, subject: string, reason: string | undefined, ms: number): string =>
      lines(
        `🔐 智能体想运行 ${tool}，需要你批准：`,
        subject && fenced(subject),
        reason && `原因：${reason}`,
        `/yes 批准，/no 拒绝。${timeZh(ms)}内不回复视为拒绝。`,
      ),
    cutShort: '（太长，没有显示完。看不全就请拒绝。）',
    question: (text: string, options: string[], several: boolean): string =>
      options.length === 0
        ? `❓ ${text}\n\n直接回复即可。`
        : `❓ ${text}\n\n${numbered(options)}\n\n${several ? '回复序号（可多选，如 1,3）' : '回复序号'}，或直接写出你的想法。`,
    plan: (plan: string, options: string[]): string =>
      `📋 请审阅计划：\n\n${plan}\n\n${numbered(options)}\n\n回复序号，或直接写出修改意见。`,
    planOptions: { approve: '同意', revise: '继续修改' },
    approved: '✅ 已批准。',
    refused: '已拒绝。',
    nonePending: '现在没有等你批准的操作。',
    answerInWords: '智能体在等你回答问题，请回复序号或文字。',
    decideFirst: '这条消息已排队。智能体还在等你批准：/yes 批准，/no 拒绝。',
    answerFirst: '这条消息已排队。智能体还在等你回答，请回复序号或文字。',
    wordsNotPassed: '/no 后面的话没有转给智能体，需要的话请单独发送。',
    approvalUndelivered: (tool: string): string => `智能体想运行 ${tool}，但请求没能发到微信，已按拒绝处理。`,
    questionUndelivered: '智能体有事问你，但问题没能完整发到微信，已告诉它。',
    approvalLapsed: (tool: string): string => `没有等到你的批准，已拒绝运行 ${tool}。`,
    questionLapsed: '没有等到你的回答，已告诉智能体。',
  },
}

export const en: typeof zh = {
  prompt: {
    approval: (tool, subject, reason, ms) =>
      lines(
        `🔐 The agent needs your approval to run ${tool}:`,
        subject && fenced(subject),
        reason && `Reason: ${reason}`,
        `/yes allows it, /no refuses. No reply in ${timeEn(ms)} refuses too.`,
      ),
    cutShort: '(Too long to show whole. Refuse if you need to see it all.)',
    question: (text, options, several) =>
      options.length === 0
        ? `❓ ${text}\n\nJust reply with your answer.`
        : `❓ ${text}\n\n${numbered(options)}\n\nReply with ${several ? 'one or more numbers (like 1,3)' : 'a number'}, or in your own words.`,
    plan: (plan, options) =>
      `📋 Please review this plan:\n\n${plan}\n\n${numbered(options)}\n\nReply with a number, or say what to change.`,
    planOptions: { approve: 'Approve', revise: 'Keep planning' },
    approved: '✅ Approved.',
    refused: 'Refused.',
    nonePending: 'Nothing is waiting for your approval.',
    answerInWords: 'The agent is waiting for an answer to its question. Reply with a number or in words.',
    decideFirst: 'That message is queued. The agent still needs your decision: /yes or /no.',
    answerFirst: 'That message is queued. The agent still needs your answer, as a number or in words.',
    wordsNotPassed: 'The words after /no were not passed on. Send them by themselves if the agent needs them.',
    approvalUndelivered: (tool) =>
      `The agent asked to run ${tool}. The request could not be sent to you, so it was refused.`,
    questionUndelivered: 'The agent had a question that could not be sent to you whole, and has been told so.',
    approvalLapsed: (tool) => `No approval came, so ${tool} was refused.`,
    questionLapsed: 'No answer came, and the agent has been told so.',
  },
}
