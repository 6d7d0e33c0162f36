import { fenced, lines, numbered, span } from './format.ts'

const time = (ms: number): string => span(ms, ['秒', '分钟', '小时'])
const RETRY = '发 /retry 重试。'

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
  answer: {
    empty: '已完成。',
    truncated: '（回答达到模型的长度上限，没有写完。发“继续”可以接着写。）',
    fileSkipped: (name: string, source: string, why: string): string =>
      `⚠️ 文件 ${name} 没有发送：${why}。位置：${source}`,
    skipReason: {
      'too-large': '文件太大',
      empty: '文件是空的',
      unreadable: '无法读取',
      'not-deliverable': '不在 deliverables 文件夹里',
    },
  },
  outbox: {
    budgetSpent: '（微信限制连续发送的条数。后面的内容会等你再发消息，发 /next 即可。）',
    partSetAside: '⚠️ 有一段回复被微信拒收，已先跳过。发 /next 再试，或在电脑上的 DSH 里查看全文。',
    fileNotSent: (name: string, source: string): string => `⚠️ 文件 ${name} 没能发到微信。它在电脑上：${source}`,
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
      BLOCKED: `它被 DSH 或某个插件拦下了，请在电脑上查看。${RETRY}`,
      OWN_SESSION_LOST: `原来的对话打不开，已换成新对话。${RETRY}`,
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
    otherError: (detail: string): string => `出错了（${detail}）。${RETRY}`,
    unsupported: '⚠️ 暂时看不了这种消息。请发文字、语音、图片、视频或文件。',
    deliverTimeout: (subject: string): string => `⏱ ${subject}等了太久，智能体一直没有接手，已取消。${RETRY}`,
    silenceTimeout: (subject: string, ms: number): string =>
      `⏱ ${subject}已有 ${time(ms)}没有动静，超时停止了。${RETRY}`,
    turnTimeout: (subject: string, ms: number): string =>
      `⏱ ${subject}运行了 ${time(ms)}，达到上限，已超时停止。发“继续”可以接着做。`,
    stoppedAtDesktop: (subject: string): string => `⏹ ${subject}已在电脑上被停止。${RETRY}`,
    history: (count: number): string => `收到 ${count} 条连接之前的旧消息，没有执行。如有需要，请重新发送。`,
    abandoned: '原来的对话没有响应，已换成新对话。原对话还可以在电脑上查看。',
    archived: '原来的对话已归档，已换成新对话。',
    progress: (ms: number, step: string): string => `⏳ 还在处理，已用 ${time(ms)}，${step}。发 /stop 可以停止。`,
    desktopBusy: '⏳ 这个会话正在处理电脑上的任务，结束后就轮到你的消息。发 /stop 可以撤回。',
    diskFault: (code: string): string =>
      `⚠️ 电脑的磁盘写不进去了（${code}），可能已满。消息和回答都在等着，腾出空间后会自动继续。`,
    ownerUnset: (id: string): string =>
      `还没有设置主人，所以这条消息没有处理。如果这是你的电脑，请在 cordis.patch.yml 里 wechat-queue 的 config 下加上这一行，再重新发送：\n${fenced(`owner: ${JSON.stringify(id)}`)}`,
  },
  prompt: {
    approval: (tool: string, subject: string, reason: string | undefined, ms: number): string =>
      lines(
        `🔐 智能体想运行 ${tool}，需要你批准：`,
        subject && fenced(subject),
        reason && `原因：${reason}`,
        `/yes 批准，/no 拒绝。${time(ms)}内不回复视为拒绝。`,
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
  command: {
    ownerOnly: '只有主人可以用这条命令。',
    takesNothing: (name: string): string =>
      `/${name} 后面不能跟内容，所以没有执行。请单独发送 /${name}，再发其他内容。`,
    stopped: (subject: string): string => `⏹ 已停止${subject}。`,
    cancelled: (subject: string): string => `已撤回${subject}。`,
    stoppedAll: (count: number): string => (count > 0 ? `⏹ 已全部停止，共 ${count} 条消息。` : '⏹ 已停止后台任务。'),
    stillWaiting: (count: number): string => `还有 ${count} 条在排队。`,
    setAside: '⏹ 剩下的回复先不发了。想看就发 /next。',
    nothingToStop: '现在没有正在处理的消息。',
    nothingHeld: '没有等待发送的回复。',
    nothingToRetry: '没有需要重试的消息。',
    queue: (items: string[], more: number): string =>
      lines('排队中：', numbered(items), more > 0 && `……还有 ${more} 条`, '\n发 /cancel 序号 撤回一条。'),
    queueEmpty: '没有排队的消息。',
    cancelWhich: '请先发 /queue 查看排队的消息，再发 /cancel 序号。',
    cancelTooLate: '这条消息已经不在排队了。要停止正在处理的消息，请发 /stop。',
    fresh: '已开始新对话。',
    sessions: (items: string[]): string => `最近的会话：\n${numbered(items)}\n\n发 /sessions 序号 接着聊。`,
    sessionMarks: { running: '运行中', current: '当前' },
    noSessions: '电脑上还没有会话。',
    noSuchSession: '没有找到这个会话。请先发 /sessions 查看列表，再发 /sessions 序号。',
    sessionArchived: '这个会话已归档，不能继续。发 /sessions 另选一个。',
    bound: (title: string): string => `已接上「${title}」，接下来的消息都发到这个会话。发 /unbind 解绑。`,
    unbound: '已回到微信对话。',
    notBound: '现在就在微信对话里，没有绑定电脑上的会话。',
    exchange: (asked: string, answered: string): string =>
      lines(asked && `你：${asked}`, answered && `智能体：${answered}`),
    noHistory: '这个对话还没有内容。',
    historyUsage: (most: number): string => `请写 1 到 ${most} 的数字，如 /history 5。`,
  },
  setting: {
    model: '模型',
    preset: '预设',
    cwd: '目录',
    show: (name: string, value: string, choices: string[], command: string): string =>
      lines(
        `${name}：${value}`,
        choices.length > 0 && `\n可选：\n${numbered(choices)}\n\n发 /${command} 序号或名称 切换。`,
      ),
    unknown: (given: string): string => `没有「${given}」这个选项，设置没有变。`,
    changed: (name: string, value: string): string => `${name}已改为 ${value}。`,
    needsFresh: '已开始新对话，让这项设置生效。',
    boundKeepsOwn: '绑定的会话沿用它自己的设置；这项设置用于微信对话，/unbind 之后生效。',
    cwdUsage: '发 /cwd 路径 更换，会开始新对话。',
    noSuchFolder: (path: string): string => `电脑上没有这个文件夹，设置没有变：${path}`,
    prompt: (text: string | undefined): string =>
      text
        ? `附加提示词：\n${text}\n\n发 /prompt clear 清除。`
        : '还没有附加提示词。发 /prompt 内容 来设置，之后每次对话都会带上。',
    promptSet: '附加提示词已保存，从下一条消息起生效。',
    promptCleared: '附加提示词已清除。',
    promptIgnored: '注意：minimal 预设不读取附加提示词。',
  },
  guest: {
    trusted: (id: string): string =>
      `已允许 ${id} 作为访客使用。\n⚠️ 访客的智能体能读取这台电脑上的文件，包括 DSH 的密钥和消息记录，请只添加你信任的人。另外，目前微信似乎只把扫码者本人的消息交给机器人。`,
    distrusted: (id: string): string => `已移除访客 ${id}，其未完成的消息已停止。`,
    usage: (command: string): string => `请写上完整的用户 ID，如 /${command} abc@im.wechat。发 /trustlist 查看。`,
    isOwner: '这是你自己的 ID。',
    notGuest: (id: string): string => `${id} 不是访客。发 /trustlist 查看。`,
    list: (guests: string[], refused: string[]): string =>
      lines(
        guests.length > 0 ? lines('访客：', ...guests) : '还没有访客。',
        refused.length > 0 && lines('\n最近被拒绝的人：', ...refused),
      ),
  },
  status: {
    idle: '✅ 空闲',
    running: (subject: string, ms: number, step: string): string => `▶️ ${subject}已用 ${time(ms)}，${step}`,
    waitsAtDesktop: '会话正在等你到电脑上批准或回答',
    waiting: (count: number): string => `排队：${count} 条`,
    held: (count: number): string => `待发回复：${count} 条`,
    aside: (count: number): string => `暂缓的回复：${count} 条，发 /next 查看`,
    unconfirmed: (count: number): string => `⚠️ 最近 ${count} 条回复微信没有确认送达`,
    gaps: '⚠️ 消息记录有损坏的行，详见日志',
    connection: {
      connecting: '连接：正在连接',
      connected: '连接：正常',
      offline: '连接：已断开，正在重连',
      'logged-out': '连接：登录已失效，请在 DSH 里重新扫码',
      conflict: '连接：另一个程序也在用这个微信机器人',
    },
    ownConversation: '对话：微信对话',
    boundConversation: (title: string): string => `对话：电脑上的「${title}」`,
    fact: (name: string, value: string): string => `${name}：${value}`,
  },
  help: {
    intro: '直接发消息就行，我会按顺序处理。命令：',
    native: (names: string[]): string => `DSH 的命令：${names.join(' ')}`,
    commands: {
      stop: '停止当前任务；/stop all 连排队的一起停',
      status: '查看状态',
      new: '开始新对话',
      retry: '重试上一条没完成的消息',
      next: '接收剩下的回复',
      queue: '查看排队的消息',
      cancel: '加序号，撤回一条',
      yes: '批准操作',
      no: '拒绝操作',
      sessions: '列出电脑上的会话；加序号接着聊',
      current: '当前是哪个对话',
      unbind: '解除绑定，回到微信对话',
      history: '最近几轮对话',
      model: '查看或切换模型',
      cwd: '查看或更换工作目录',
      preset: '查看或切换预设',
      prompt: '查看或设置附加提示词',
      trust: '加 ID，添加访客（访客能读到电脑上的文件）',
      distrust: '加 ID，移除访客',
      trustlist: '访客名单',
      help: '查看命令',
    },
  },
  sidebar: { owner: '微信', guest: '微信访客' },
  startup: {
    badValue: (key: string, value: string, allowed: string): string =>
      `配置项 ${key} 的值 ${value} 不可用。允许：${allowed}。`,
    unknownKey: (key: string, value: string, keys: string[]): string =>
      `没有 ${key} 这个配置项（值为 ${value}）。${keys.length === 1 ? `是想写 ${keys.join()} 吗？` : `可用的配置项：${keys.join(', ')}。`}`,
    mendConfig: '请修改 DSH 配置文件 cordis.patch.yml 里 wechat-queue 的 config，保存后自动生效。',
    allowed: {
      mapping: '每行一个“名称: 值”，用英文冒号，冒号后留一个空格',
      flag: 'true 或 false',
      text: '文字',
      folder: '可以写入的文件夹，写绝对路径或以 ~/ 开头；Windows 路径不要加双引号',
      url: 'https:// 地址，或本机的 http:// 地址',
      user: '微信用户 ID，如 abc@im.wechat',
      users: '微信用户 ID 的列表，如 [abc@im.wechat]',
      range: (least: number, most: number): string => `${least} 到 ${most} 的整数`,
    },
    locked: '另一个 DSH 正在使用这个数据文件夹。它退出后，这里会自动接手。',
    newerFormat: (path: string): string => `${path} 由更新版本的插件写入，文件未改动。请升级插件。`,
    damagedFile: (path: string): string => `${path} 已损坏，文件未改动。请修复或移走这个文件，再重新启动。`,
    other: (detail: string): string => `微信桥没能启动：${detail}`,
  },
}
