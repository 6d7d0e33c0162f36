import { numbered } from '../format.ts'
import { timeEn, timeZh } from './grammar.ts'

export const zh = {
  prompt: {
    approval: (tool: string): string => `🔐 智能体想运行 ${tool}，需要你批准：`,
    /** By the sandbox that the call asks for. */
    risks: {
      'workspace-write': '批准后，这一步可以修改当前文件夹里的文件。',
      'danger-full-access': '⚠️ 批准后，这一步不受沙箱限制，可以改动这台电脑上的任何文件。',
    },
    reason: (reason: string): string => `原因：${reason}`,
    howToDecide: (code: string, lapsesInMs: number | undefined): string =>
      `回复“同意”或“拒绝”（编号 ${code}）。${lapsesInMs ? `${timeZh(lapsesInMs)}内不回复就不执行。` : ''}`,
    inFile: '（太长，这里只是开头。全文在随后的文件里，请看完再决定。）',
    fileName: (code: string): string => `全文-${code}.txt`,
    question: (text: string, options: string[]): string =>
      `❓ ${text}${options.length > 0 ? `\n\n${options.join('\n')}` : ''}`,
    howToAnswer: (code: string, markers: string[], several: boolean): string =>
      markers.length === 0
        ? `直接回复即可（编号 ${code}）。`
        : `回复${markers[0] === 'A' ? '字母' : '序号'}${several ? `（可多选，如 ${markers.slice(0, 2).join()}）` : ''}，或直接写出你的想法（编号 ${code}）。`,
    plan: (plan: string): string => `📋 请审阅计划：\n\n${plan}`,
    howToReview: (code: string, options: string[]): string =>
      `${numbered(options)}\n\n回复序号，或直接写出修改意见（编号 ${code}）。`,
    planOptions: { approve: '同意', revise: '继续修改' },
    approved: '✅ 已批准。',
    approvedAll: '✅ 已批准。这个任务后面的请求也会直接批准，发 /stop 可以停止。',
    refused: '已拒绝。',
    refusedWithWords: '已拒绝，你的话也转给了智能体。',
    nonePending: '现在没有等你批准的操作。',
    answerInWords: '智能体在等你回答问题，请回复序号或文字。',
    beClear: '还没有批准。要执行请回复“同意”，不执行请回复“拒绝”。',
    conditional: '还没有批准：只能原样执行或不执行。想改做法，请回复“拒绝，”再接着写你的要求。',
    notBySpeech: '语音可能听错，不能用来批准。请打字回复“同意”。',
    needsCode:
      '有请求在等你批准，但不确定你是否已经看到，所以还没有处理。看到那条请求后，请发 /yes 或 /no 加上它的编号。',
    quotesOther: '你引用的不是正在等你的那条请求，所以没有处理。请看最新的那条，再回复“同意”或“拒绝”。',
    severalOpen: '有好几个请求在等你。请发 /yes 或 /no 加上编号。',
    wrongCode: '没有这个编号的请求，什么也没有批准。',
    awaitFile: '全文文件还没有发到微信，请看完再批准。',
    answerWithCode: '智能体有个问题在等你，但不确定你是否已经看到。回答时请先写问题的编号，空一格，再写答案。',
    decideFirst: '这条消息已排队。智能体还在等你批准，请回复“同意”或“拒绝”。',
    answerFirst: '这条消息已排队。智能体还在等你回答，请回复序号或文字。',
    answeredAtDesktop: (code: string): string => `编号 ${code} 已在电脑上处理。`,
    tooLate: (subject: string): string =>
      `${subject}送到时，智能体已经不再等这个回答，所以没有交给它，也没有当成新任务。请把要做的事完整地再说一遍。`,
    approvalUndelivered: (tool: string): string =>
      `智能体想运行 ${tool}，但请求没能发到微信，所以没有执行。发“再试一次”让它重新申请。`,
    questionUndelivered: '智能体有事问你，但问题没能完整发到微信。发“再问一次”让它重新问。',
    approvalLapsed: (tool: string): string => `没有等到你的批准，${tool} 没有执行。发“再试一次”让它重新申请。`,
    questionLapsed: '没有等到你的回答，已告诉智能体。想好了随时发给它。',
  },
}

export const en: typeof zh = {
  prompt: {
    approval: (tool) => `🔐 The agent needs your approval to run ${tool}:`,
    risks: {
      'workspace-write': 'This step could then change files in the working directory.',
      'danger-full-access': '⚠️ This step would run outside the sandbox, and could change any file on the computer.',
    },
    reason: (reason) => `Reason: ${reason}`,
    howToDecide: (code, lapsesInMs) =>
      `Reply yes or no (code ${code}).${lapsesInMs ? ` With no reply in ${timeEn(lapsesInMs)} it does not run.` : ''}`,
    inFile: '(That is only the beginning. All of it is in the file that follows; read it before you decide.)',
    fileName: (code) => `whole-${code}.txt`,
    question: (text, options) => `❓ ${text}${options.length > 0 ? `\n\n${options.join('\n')}` : ''}`,
    howToAnswer: (code, markers, several) =>
      markers.length === 0
        ? `Just reply with your answer (code ${code}).`
        : `Reply with ${several ? 'one or more' : 'a'} ${markers[0] === 'A' ? 'letter' : 'number'}${several ? `s (like ${markers.slice(0, 2).join()})` : ''}, or in your own words (code ${code}).`,
    plan: (plan) => `📋 Please review this plan:\n\n${plan}`,
    howToReview: (code, options) =>
      `${numbered(options)}\n\nReply with a number, or say what to change (code ${code}).`,
    planOptions: { approve: 'Approve', revise: 'Keep planning' },
    approved: '✅ Approved.',
    approvedAll: '✅ Approved, with all further requests of this task. /stop stops it.',
    refused: 'Refused.',
    refusedWithWords: 'Refused, and the agent has your words.',
    nonePending: 'Nothing is waiting for your approval.',
    answerInWords: 'The agent is waiting for an answer to its question. Reply with a number or in words.',
    beClear: 'Not approved yet. Reply yes to run it, or no.',
    conditional:
      'Not approved yet: it runs as shown or not at all. To have it done differently, reply “no,” and then what you want.',
    notBySpeech: 'Speech can be misheard, so it cannot approve. Type yes.',
    needsCode:
      'A request is waiting, but you may not have seen it, so nothing was decided. Once you see it, send /yes or /no with its code.',
    quotesOther:
      'You quoted something other than the request that is waiting, so nothing was decided. Read the newest one, then reply yes or no.',
    severalOpen: 'Several requests are waiting. Send /yes or /no with the code of the one that you mean.',
    wrongCode: 'No request has that code, so nothing was approved.',
    awaitFile: 'The file with the whole request has not reached WeChat yet. Read it before you approve.',
    answerWithCode:
      'The agent has a question that you may not have seen. To answer it, write its code, a space, and your answer.',
    decideFirst: 'That message is queued. The agent still needs your decision: yes or no.',
    answerFirst: 'That message is queued. The agent still needs your answer, as a number or in words.',
    answeredAtDesktop: (code) => `Request ${code} was answered at the desktop.`,
    tooLate: (subject) =>
      `The agent had stopped waiting when ${subject} arrived, so it was neither passed on nor run as a task. Say in full what you want.`,
    approvalUndelivered: (tool) =>
      `The agent asked to run ${tool}. The request could not be sent to you, so it did not run. Send “try again” to be asked anew.`,
    questionUndelivered: 'The agent had a question that could not be sent to you whole. Send “ask again” to get it.',
    approvalLapsed: (tool) => `No approval came, so ${tool} did not run. Send “try again” to be asked anew.`,
    questionLapsed: 'No answer came, and the agent has been told so. Write whenever you are ready.',
  },
}
