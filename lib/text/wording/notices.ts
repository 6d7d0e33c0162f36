import { fenced } from '../format.ts'
import { capital, count, timeEn, timeZh } from './grammar.ts'

const RETRY_ZH = '发 /retry 重试。'
const RETRY_EN = 'Send /retry to try again.'
const BACK_HOME = 'so you are back in your own conversation. Send /retry to run it here, or /sessions to pick another.'

export const zh = {
  /** Names a message in a sentence. */
  subject: {
    quoted: (excerpt: string): string => `「${excerpt}」`,
    attachment: '你发的附件',
    agentTurn: '后台任务',
  },
  step: {
    waiting: '正在交给智能体',
    behindDesktop: '在等电脑上的任务结束',
    behindAgent: '在等后台任务结束',
    thinking: '正在思考',
    writing: '正在写回答',
    person: '在等你回复',
    running: (name: string): string => `正在运行 ${name}`,
  },
  notice: {
    failed: (subject: string, advice: string): string => `⚠️ ${subject}没有完成。${advice}`,
    /** What to send in place of /retry when there is no message to run again. */
    goOn: '“继续”',
    /** By error code. */
    advice: {
      QUOTA: '模型账户余额不足，请充值后发 /retry。',
      AUTH: '模型的 API Key 无效。请在电脑上的 DSH 设置里更换，再发 /retry。',
      MISSING_CREDENTIAL: '还没有设置模型的 API Key。请在电脑上的 DSH 设置里填写，再发 /retry。',
      RATE_LIMIT: '模型服务正在限流，请过一会儿发 /retry。',
      SERVER: '模型服务出了故障，请过一会儿发 /retry。',
      TRANSPORT: '电脑连不上模型服务。请检查电脑的网络，再发 /retry。',
      CONTEXT_WINDOW_EXCEEDED: '对话太长了。发 /compact 压缩，或发 /new 开始新对话。',
      UNSUPPORTED_CONTENT: '对话里有当前模型看不了的内容（如图片）。发 /new 开始新对话。',
      BLOCKED: `它被 DSH 或某个插件拦下了，请在电脑上查看。${RETRY_ZH}`,
      OWN_SESSION_LOST: `原来的对话打不开，已换成新对话。${RETRY_ZH}`,
      SESSION_MISSING: '绑定的会话已被删除，已回到微信对话。发 /retry 在这里重试，或发 /sessions 另选。',
      SESSION_ARCHIVED: '绑定的会话已归档，已回到微信对话。发 /retry 在这里重试，或发 /sessions 另选。',
      SESSION_UNREADABLE: '绑定的会话打不开，已回到微信对话。发 /retry 在这里重试，或发 /sessions 另选。',
      SESSION_LOCKED: '这个对话正被另一个 DSH 占用。关掉它再发 /retry，或发 /new 另开一个。',
      INTERRUPTED_TOO_OFTEN: 'DSH 在处理它时反复中断。发 /retry 接着做。',
      COMMAND_IN_FLIGHT: 'DSH 在执行它时中断了，不确定是否已生效。发 /retry 再执行一次。',
      JOURNAL_GAP: '电脑上的记录有损坏，不确定它是否执行过。如有需要，请重新发送。',
      QUEUE_FULL: '排队的消息太多了。请稍后再发，或发 /stop all 清空队列。',
      OWNER_ONLY: '只有主人可以用这条命令。',
      DESKTOP_ONLY: '这条命令只能在电脑上用。',
      ENOSPC: '电脑的磁盘满了。请清理后重新发送。',
    },
    toolOutcomeUnknown: (calls: string): string =>
      `DSH 中断时正在执行下面的操作，不确定是否已生效，所以没有自动重做：\n${fenced(calls)}\n发 /retry 接着做。`,
    commandRefused: (text: string): string => `DSH 提示：${text}`,
    otherError: (detail: string): string => `出错了（${detail}）。${RETRY_ZH}`,
    unsupported: '⚠️ 暂时看不了这种消息。请发文字、语音、图片、视频或文件。',
    deliverTimeout: (subject: string): string => `⏱ ${subject}等了太久，智能体一直没有接手，已取消。${RETRY_ZH}`,
    silenceTimeout: (subject: string, ms: number): string =>
      `⏱ ${subject}已有 ${timeZh(ms)}没有动静，超时停止了。${RETRY_ZH}`,
    turnTimeout: (subject: string, ms: number): string =>
      `⏱ ${subject}运行了 ${timeZh(ms)}，达到上限，已超时停止。发“继续”可以接着做。`,
    stoppedAtDesktop: (subject: string): string => `⏹ ${subject}已在电脑上被停止。${RETRY_ZH}`,
    history: (count: number): string => `收到 ${count} 条连接之前的旧消息，没有执行。如有需要，请重新发送。`,
    abandoned: '原来的对话没有响应，已换成新对话。原对话还可以在电脑上查看。',
    archived: '原来的对话已归档，已换成新对话。',
    progress: (ms: number, step: string): string => `⏳ 还在处理，已用 ${timeZh(ms)}，${step}。发 /stop 可以停止。`,
    desktopBusy: '⏳ 这个会话正在处理电脑上的任务，结束后就轮到你的消息。发 /stop 可以撤回。',
    diskFault: (code: string): string =>
      `⚠️ 电脑的磁盘写不进去了（${code}），可能已满。消息和回答都在等着，腾出空间后会自动继续。`,
    ownerUnset: (id: string): string =>
      `还没有设置主人，所以这条消息没有处理。如果这是你的电脑，请在 cordis.patch.yml 里 wechat-queue 的 config 下加上这一行，再重新发送：\n${fenced(`owner: ${JSON.stringify(id)}`)}`,
  },
}

export const en: typeof zh = {
  subject: {
    quoted: (excerpt) => `“${excerpt}”`,
    attachment: 'your attachment',
    agentTurn: 'the background task',
  },
  step: {
    waiting: 'being handed to the agent',
    behindDesktop: 'waiting for a task at the desktop',
    behindAgent: 'waiting for a background task',
    thinking: 'thinking',
    writing: 'writing the answer',
    person: 'waiting for your reply',
    running: (name) => `running ${name}`,
  },
  notice: {
    failed: (subject, advice) => `⚠️ ${capital(subject)} did not finish. ${advice}`,
    goOn: '“go on”',
    advice: {
      QUOTA: 'The model account’s balance is empty. Top it up, then send /retry.',
      AUTH: 'The model’s API key was rejected. Replace it in DSH’s settings on the computer, then send /retry.',
      MISSING_CREDENTIAL:
        'No API key is set for the model. Add one in DSH’s settings on the computer, then send /retry.',
      RATE_LIMIT: 'The model service is limiting requests. Send /retry in a little while.',
      SERVER: 'The model service is having trouble. Send /retry in a little while.',
      TRANSPORT: 'The computer cannot reach the model service. Check its network, then send /retry.',
      CONTEXT_WINDOW_EXCEEDED: 'The conversation is too long. Send /compact to shrink it, or /new to start afresh.',
      UNSUPPORTED_CONTENT:
        'The conversation holds something this model cannot read, such as an image. Send /new to start afresh.',
      BLOCKED: `DSH or one of its plugins blocked it; have a look on the computer. ${RETRY_EN}`,
      OWN_SESSION_LOST: `The conversation could not be opened, so a new one has begun. ${RETRY_EN}`,
      SESSION_MISSING: `The bound session was deleted, ${BACK_HOME}`,
      SESSION_ARCHIVED: `The bound session was archived, ${BACK_HOME}`,
      SESSION_UNREADABLE: `The bound session cannot be opened, ${BACK_HOME}`,
      SESSION_LOCKED: 'Another DSH has this conversation open. Close it there and send /retry, or send /new.',
      INTERRUPTED_TOO_OFTEN: 'DSH was interrupted again and again while working on it. Send /retry to carry on.',
      COMMAND_IN_FLIGHT:
        'DSH was interrupted while running it, so it may or may not have taken effect. Send /retry to run it again.',
      JOURNAL_GAP:
        'Its record on the computer is damaged, so it may or may not have run. Send it again if you need it.',
      QUEUE_FULL: 'Too many messages are waiting. Send it later, or clear the queue with /stop all.',
      OWNER_ONLY: 'Only the owner can use this command.',
      DESKTOP_ONLY: 'This command only works on the computer.',
      ENOSPC: 'The computer’s disk is full. Free some space and send it again.',
    },
    toolOutcomeUnknown: (calls) =>
      `DSH was interrupted during the step below. It may or may not have taken effect, so it was not run again:\n${fenced(calls)}\nSend /retry to carry on.`,
    commandRefused: (text) => `DSH says: ${text}`,
    otherError: (detail) => `Something went wrong (${detail}). ${RETRY_EN}`,
    unsupported: '⚠️ This kind of message cannot be read. Send text, voice, a picture, a video or a file.',
    deliverTimeout: (subject) =>
      `⏱ ${capital(subject)} timed out before the agent took it, and was withdrawn. ${RETRY_EN}`,
    silenceTimeout: (subject, ms) =>
      `⏱ ${capital(subject)} timed out after ${timeEn(ms)} without activity. ${RETRY_EN}`,
    turnTimeout: (subject, ms) =>
      `⏱ ${capital(subject)} timed out at the limit of ${timeEn(ms)}. Send “go on” to continue.`,
    stoppedAtDesktop: (subject) => `⏹ ${capital(subject)} was stopped on the computer. ${RETRY_EN}`,
    history: (number) =>
      `Skipped ${count(number, 'old message')} from before this connection. Send again whatever you still need.`,
    abandoned: 'The conversation stopped responding, so a new one has begun. The old one is still on the computer.',
    archived: 'The conversation was archived, so a new one has begun.',
    progress: (ms, step) => `⏳ Still working after ${timeEn(ms)}: ${step}. Send /stop to stop.`,
    desktopBusy: '⏳ This session is busy at the desktop, and your message is next. Send /stop to withdraw it.',
    diskFault: (code) =>
      `⚠️ The computer’s disk cannot be written (${code}) and may be full. Messages and answers are waiting, and will resume once there is room.`,
    ownerUnset: (id) =>
      `No owner is set, so this message was not handled. If this is your computer, add this line under the wechat-queue config in cordis.patch.yml, then write again:\n${fenced(`owner: ${JSON.stringify(id)}`)}`,
  },
}
