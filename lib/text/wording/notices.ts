import { fenced, lines } from '../format.ts'
import { capital, count, timeEn, timeZh } from './grammar.ts'

/** What to send to have another go, such as `/retry`. */
type Again = string

const BACK_HOME_ZH = '已回到微信里的对话。发 /retry 在这里重试，或发 /sessions 另选一个。'
const BACK_HOME_EN =
  'so you are back in your own conversation. Send /retry to run it here, or /sessions to pick another.'

export const zh = {
  /** Names a request or a turn in a sentence. */
  subject: {
    quoted: (excerpt: string): string => `「${excerpt}」`,
    attachment: '你发的附件',
    desktop: (excerpt: string): string => `电脑上的任务${excerpt && `「${excerpt}」`}`,
    goal: '目标任务',
    reminder: (excerpt: string): string => `定时任务${excerpt && `「${excerpt}」`}`,
    agentTurn: '后台任务',
  },
  background: {
    job: (label: string): string => `命令 ${label}`,
    subagent: (): string => '子智能体',
    goal: (label: string): string => `目标「${label}」`,
  },
  step: {
    waiting: '正在交给智能体',
    behindDesktop: '在等电脑上的任务结束',
    behindAgent: '在等后台任务结束',
    thinking: '正在思考',
    writing: '正在写回答',
    person: '在等你回复',
    running: (name: string): string => `正在运行 ${name}`,
    described: (description: string): string => `正在执行：${description}`,
    withTodo: (todo: string, step: string): string => `${todo}，${step}`,
  },
  notice: {
    failed: (subject: string, advice: string): string => `⚠️ ${subject}没有完成。${advice}`,
    goOn: '“继续”',
    /** By the class of error. */
    advice: {
      QUOTA: (again: Again): string => `模型账户余额不足，请充值后发 ${again}。`,
      AUTH: (again: Again): string => `模型的 API Key 无效。请在电脑上的 DSH 设置里更换，再发 ${again}。`,
      MISSING_CREDENTIAL: (again: Again): string =>
        `还没有设置模型的 API Key。请在电脑上的 DSH 设置里填写，再发 ${again}。`,
      SIGN_IN: (again: Again): string => `DSH 的账号已退出登录。请在电脑上重新登录，再发 ${again}。`,
      RATE_LIMIT: (again: Again): string => `模型服务正在限流，请过一会儿发 ${again}。`,
      SERVER: (again: Again): string => `模型服务出了故障，请过一会儿发 ${again}。`,
      TRANSPORT: (again: Again): string => `电脑连不上模型服务。请检查电脑的网络，再发 ${again}。`,
      CONTEXT: (again: Again): string => `对话太长了。发 /compact 压缩后再发 ${again}，或发 /new 开始新对话。`,
      CONTENT_RISK: (): string => '模型服务的内容审核没有通过，重试也没用。请发 /new 开始新对话，换个说法再问。',
      MODEL: (again: Again): string => `当前模型用不了。发 /model 换一个，再发 ${again}。`,
      UNSUPPORTED_CONTENT: (): string => '对话里有当前模型看不了的内容（如图片）。发 /new 开始新对话。',
      BLOCKED: (again: Again): string => `它被 DSH 或某个插件拦下了。请在电脑上处理，再发 ${again}。`,
      OWN_SESSION_LOST: (again: Again): string => `原来的对话打不开，已换成新对话。发 ${again} 重试。`,
      SESSION_MISSING: (): string => `那个对话已被删除，${BACK_HOME_ZH}`,
      SESSION_ARCHIVED: (): string => `那个对话已归档，${BACK_HOME_ZH}`,
      SESSION_UNREADABLE: (): string => `那个对话打不开，${BACK_HOME_ZH}`,
      SESSION_LOCKED: (again: Again): string =>
        `这个对话正被另一个 DSH 或别的程序占用。等它用完再发 ${again}，或发 /new 另开一个。`,
      INTERRUPTED: (again: Again): string => `DSH 在处理它时中断了。发 ${again} 接着做。`,
      INTERRUPTED_TOO_OFTEN: (again: Again): string => `DSH 在处理它时反复中断。发 ${again} 接着做。`,
      COMMAND_IN_FLIGHT: (again: Again): string => `DSH 在执行它时中断了，不确定是否已生效。发 ${again} 再执行一次。`,
      JOURNAL_GAP: (): string => '电脑上的记录有损坏，不确定它是否执行过。如有需要，请重新发送。',
      QUEUE_FULL: (): string => '排队的消息太多了。请稍后再发，或发 /stop all 清空队列。',
      OWNER_ONLY: (): string => '只有机主可以用这条命令。',
      DESKTOP_ONLY: (): string => '这条命令只能在电脑上用。',
      PLAN_USAGE: (): string => '发 /plan 进入计划模式，发 /plan off 退出。',
      ENOSPC: (): string => '电脑的磁盘满了。请清理后重新发送。',
    },
    approvalInterrupted: (calls: string, again: Again): string =>
      `DSH 中断时，下面的操作还在等你批准。除非你恰好在中断前一刻同意了，否则它没有执行：\n${fenced(calls)}\n发 ${again} 接着做。`,
    toolOutcomeUnknown: (calls: string, again: Again): string =>
      `DSH 中断时正在执行下面的操作，不确定是否已生效，所以没有自动重做：\n${fenced(calls)}\n发 ${again} 接着做。`,
    folderMissing: (path: string, again: Again): string =>
      `文件夹 ${path} 找不到了，可能已改名或删除。恢复后发 ${again}，或发 /cwd 换个文件夹再重新发送。`,
    commandRefused: (text: string): string => `DSH 提示：${text}`,
    requestRefused: (detail: string): string =>
      `模型服务不接受这个请求（${detail}），原样重试也没用。请发 /new 开始新对话，或发 /model 换个模型。`,
    otherError: (detail: string, again: Again): string => `出错了（${detail}）。发 ${again} 重试。`,
    unsupported: '⚠️ 暂时看不了这种消息。请发文字、语音、图片、视频或文件。',
    deliverTimeout: (subject: string, again: Again): string =>
      `⏱ ${subject}等了太久，智能体一直没有接手，已取消。发 ${again} 重试。`,
    silenceTimeout: (subject: string, ms: number, again: Again): string =>
      `⏱ ${subject}已有 ${timeZh(ms)}没有动静，超时停止了。发 ${again} 重试。`,
    turnTimeout: (subject: string, ms: number): string =>
      `⏱ ${subject}运行了 ${timeZh(ms)}，达到上限，已超时停止。发“继续”可以接着做。`,
    stoppedAtDesktop: (subject: string, again: Again | undefined): string =>
      `⏹ ${subject}已在电脑上被停止。${again ? `发 ${again} 重试。` : ''}`,
    aged: (subject: string, ms: number): string => `${subject}${timeZh(ms)}前`,
    stale: (items: string[], more: number, retriable: number, hasTurn: boolean): string =>
      lines(
        '⏸ 电脑有一阵子不在线，下面的任务已经过时，没有自动执行：',
        ...items.map((item) => `· ${item}`),
        more > 0 && `……还有 ${more} 条`,
        retriable === 0 && (hasTurn ? '还需要的话，发“继续”。' : '还需要的话，请再发一次。'),
        retriable === 1 && '还需要的话，发 /retry。',
        retriable > 1 && '发 /retry 挑着执行，或发 /retry all 全部执行。',
      ),
    lostWork: (items: string[], hasGoal: boolean, isElsewhere: boolean): string =>
      lines(
        '⚠️ DSH 重启过，这些任务中断了，不会再有结果：',
        ...items.map((item) => `· ${item}`),
        `${isElsewhere ? '引用这条消息，' : ''}${hasGoal ? '发 /goal resume 接着做。' : '发“继续”让智能体检查进度、接着做。'}`,
      ),
    unreportedWork: (items: string[], isElsewhere: boolean): string =>
      lines(
        '⚠️ 这些任务已经结束，但智能体还没有汇报：',
        ...items.map((item) => `· ${item}`),
        `${isElsewhere ? '引用这条消息，' : ''}发“汇报结果”让智能体汇报。`,
      ),
    late: (due: string, ms: number): string => `（这个定时任务原定 ${due}，晚了 ${timeZh(ms)}。）`,
    quoteToReply: '（来自另一个对话，回复时请引用这条消息。）',
    beyondWindow:
      '（微信只允许机器人在你上次发消息后的 24 小时内说话。想准时收到提醒，请每天发一次 /状态；否则要等你再发消息时补上。）',
    abandoned: '原来的对话没有响应，已换成新对话。原对话还可以在电脑上查看。',
    modelReadsNoPictures: '现在的模型看不了原来对话里的图片，已换成新对话。',
    archived: '原来的对话已归档，已换成新对话。',
    fromDesktop: (title: string): string => `💻 ${title}`,
    progress: (ms: number, step: string): string => `⏳ 还在处理，已用 ${timeZh(ms)}，${step}。发 /stop 可以停止。`,
    waiting: (running: string): string =>
      `⏳ 你的消息在排队。${running}。\n发 /steer 让智能体马上看到这条消息，或发 /stop 停止当前任务。`,
    desktopBusy: '⏳ 这个对话正在处理电脑上的任务，结束后就轮到你的消息。发 /stop 可以取消排队。',
    steered: '已插话，智能体下一步就会看到。',
    unseenImages: {
      'text-only': '（当前模型看不了图片。发 /model 换成能看图的模型再发一次，或把图里的文字发过来。）',
      refused: '（有图片模型没能看到：尺寸太大、格式不支持或超过 20 张。裁到边长 2000 像素以内再发一次就行。）',
    },
    diskFault: (code: string): string =>
      `⚠️ 电脑的磁盘写不进去了（${code}），可能已满。消息和回答都在等着，腾出空间后会自动继续。`,
    ownerUnset: (id: string): string =>
      `还没有设置机主，所以这条消息没有处理。如果这是你的电脑，请在 cordis.patch.yml 里 wechat-queue 的 config 下加上这一行，再重新发送：\n${fenced(`owner: ${JSON.stringify(id)}`)}`,
  },
}

export const en: typeof zh = {
  subject: {
    quoted: (excerpt) => `“${excerpt}”`,
    attachment: 'your attachment',
    desktop: (excerpt) => `the desktop task${excerpt && ` “${excerpt}”`}`,
    goal: 'the goal',
    reminder: (excerpt) => `the scheduled task${excerpt && ` “${excerpt}”`}`,
    agentTurn: 'the background task',
  },
  background: {
    job: (label) => `the background command ${label}`,
    subagent: () => 'a subagent',
    goal: (label) => `the goal “${label}”`,
  },
  step: {
    waiting: 'being handed to the agent',
    behindDesktop: 'waiting for a task at the desktop',
    behindAgent: 'waiting for a background task',
    thinking: 'thinking',
    writing: 'writing the answer',
    person: 'waiting for your reply',
    running: (name) => `running ${name}`,
    described: (description) => `running: ${description}`,
    withTodo: (todo, step) => `${todo}, ${step}`,
  },
  notice: {
    failed: (subject, advice) => `⚠️ ${capital(subject)} did not finish. ${advice}`,
    goOn: '“go on”',
    advice: {
      QUOTA: (again) => `The model account’s balance is empty. Top it up, then send ${again}.`,
      AUTH: (again) =>
        `The model’s API key was rejected. Replace it in DSH’s settings on the computer, then send ${again}.`,
      MISSING_CREDENTIAL: (again) =>
        `No API key is set for the model. Add one in DSH’s settings on the computer, then send ${again}.`,
      SIGN_IN: (again) => `DSH is signed out of its account. Sign in on the computer, then send ${again}.`,
      RATE_LIMIT: (again) => `The model service is limiting requests. Send ${again} in a little while.`,
      SERVER: (again) => `The model service is having trouble. Send ${again} in a little while.`,
      TRANSPORT: (again) => `The computer cannot reach the model service. Check its network, then send ${again}.`,
      CONTEXT: (again) => `The conversation is too long. Send /compact and then ${again}, or /new to start afresh.`,
      CONTENT_RISK: () =>
        'The model service’s content filter refused it, and would again. Send /new, then ask in other words.',
      MODEL: (again) => `This model is not available. Pick another with /model, then send ${again}.`,
      UNSUPPORTED_CONTENT: () =>
        'The conversation holds something this model cannot read, such as an image. Send /new to start afresh.',
      BLOCKED: (again) =>
        `DSH or one of its plugins blocked it; have a look on the computer. Send ${again} to try again.`,
      OWN_SESSION_LOST: (again) =>
        `The conversation could not be opened, so a new one has begun. Send ${again} to try again.`,
      SESSION_MISSING: () => `That session was deleted, ${BACK_HOME_EN}`,
      SESSION_ARCHIVED: () => `That session was archived, ${BACK_HOME_EN}`,
      SESSION_UNREADABLE: () => `That session cannot be opened, ${BACK_HOME_EN}`,
      SESSION_LOCKED: (again) =>
        `Another DSH or program has this conversation open. Send ${again} once it has let go, or send /new.`,
      INTERRUPTED: (again) => `DSH was interrupted while working on it. Send ${again} to carry on.`,
      INTERRUPTED_TOO_OFTEN: (again) =>
        `DSH was interrupted again and again while working on it. Send ${again} to carry on.`,
      COMMAND_IN_FLIGHT: (again) =>
        `DSH was interrupted while running it, so it may or may not have taken effect. Send ${again} to run it again.`,
      JOURNAL_GAP: () =>
        'Its record on the computer is damaged, so it may or may not have run. Send it again if you need it.',
      QUEUE_FULL: () => 'Too many messages are waiting. Send it later, or clear the queue with /stop all.',
      OWNER_ONLY: () => 'Only the owner can use this command.',
      DESKTOP_ONLY: () => 'This command only works on the computer.',
      PLAN_USAGE: () => 'Send /plan to enter plan mode, or /plan off to leave it.',
      ENOSPC: () => 'The computer’s disk is full. Free some space and send it again.',
    },
    approvalInterrupted: (calls, again) =>
      `DSH was interrupted while the step below waited for your approval. It did not run, unless you approved it at that very moment:\n${fenced(calls)}\nSend ${again} to carry on.`,
    toolOutcomeUnknown: (calls, again) =>
      `DSH was interrupted during the step below. It may or may not have taken effect, so it was not run again:\n${fenced(calls)}\nSend ${again} to carry on.`,
    folderMissing: (path, again) =>
      `The folder ${path} is gone; it may have been renamed. Put it back and send ${again}, or pick another with /cwd and write again.`,
    commandRefused: (text) => `DSH says: ${text}`,
    requestRefused: (detail) =>
      `The model service refuses this request (${detail}), and would again. Send /new, or pick another model with /model.`,
    otherError: (detail, again) => `Something went wrong (${detail}). Send ${again} to try again.`,
    unsupported: '⚠️ This kind of message cannot be read. Send text, voice, a picture, a video or a file.',
    deliverTimeout: (subject, again) =>
      `⏱ ${capital(subject)} timed out before the agent took it, and was withdrawn. Send ${again} to try again.`,
    silenceTimeout: (subject, ms, again) =>
      `⏱ ${capital(subject)} timed out after ${timeEn(ms)} without activity. Send ${again} to try again.`,
    turnTimeout: (subject, ms) =>
      `⏱ ${capital(subject)} timed out at the limit of ${timeEn(ms)}. Send “go on” to continue.`,
    stoppedAtDesktop: (subject, again) =>
      `⏹ ${capital(subject)} was stopped on the computer.${again ? ` Send ${again} to try again.` : ''}`,
    aged: (subject, ms) => `${subject}, ${timeEn(ms)} ago`,
    stale: (items, more, retriable, hasTurn) =>
      lines(
        '⏸ The computer was offline for a while, so this was not carried out unasked:',
        ...items.map((item) => `· ${item}`),
        more > 0 && `…and ${count(more, 'other')}`,
        retriable === 0 && `Send ${hasTurn ? '“go on”' : 'it again'} if you still want it.`,
        retriable === 1 && 'Send /retry if you still want it.',
        retriable > 1 && 'Send /retry to pick, or /retry all to run them all.',
      ),
    lostWork: (items, hasGoal, isElsewhere) =>
      lines(
        '⚠️ DSH was restarted, which cut this off. No result will come:',
        ...items.map((item) => `· ${item}`),
        `${isElsewhere ? 'Quote this message and send' : 'Send'} ${hasGoal ? '/goal resume' : '“go on”'} to carry on.`,
      ),
    unreportedWork: (items, isElsewhere) =>
      lines(
        '⚠️ This has ended, and the agent has not reported on it:',
        ...items.map((item) => `· ${item}`),
        `${isElsewhere ? 'Quote this message and send' : 'Send'} “report” for the result.`,
      ),
    late: (due, ms) => `(This was scheduled for ${due}, and comes ${timeEn(ms)} late.)`,
    quoteToReply: '(From another conversation: quote this message to reply there.)',
    beyondWindow:
      '(WeChat lets the bot write only within 24 hours of your last message. To get this on time, send /status once a day; otherwise it comes when you next write.)',
    abandoned: 'The conversation stopped responding, so a new one has begun. The old one is still on the computer.',
    modelReadsNoPictures: 'The present model cannot read the pictures in the conversation, so a new one has begun.',
    archived: 'The conversation was archived, so a new one has begun.',
    fromDesktop: (title) => `💻 ${title}`,
    progress: (ms, step) => `⏳ Still working after ${timeEn(ms)}: ${step}. Send /stop to stop.`,
    waiting: (running) =>
      `⏳ Your message is waiting. ${running}.\nSend /steer to have it read now, or /stop to stop that task.`,
    desktopBusy: '⏳ This session is busy at the desktop, and your message is next. Send /stop to withdraw it.',
    steered: 'The agent will read that at its next step.',
    unseenImages: {
      'text-only':
        '(This model cannot see pictures. Pick one that can with /model and send it again, or send the text in it.)',
      refused:
        '(The model could not be shown a picture: too large, of an unknown format, or over 20. Crop it to 2,000 pixels a side and send it again.)',
    },
    diskFault: (code) =>
      `⚠️ The computer’s disk cannot be written (${code}) and may be full. Messages and answers are waiting, and will resume once there is room.`,
    ownerUnset: (id) =>
      `No owner is set, so this message was not handled. If this is your computer, add this line under the wechat-queue config in cordis.patch.yml, then write again:\n${fenced(`owner: ${JSON.stringify(id)}`)}`,
  },
}
