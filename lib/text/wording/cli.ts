/** The command line's own words. */
import type { Language } from './index.ts'
import * as people from './panel-people.ts'

const zh = {
  usage: `用法：dsh-wechat-queue <命令> [选项]

  login [--base-url URL]        在终端里扫码登录
  login --guest 名字            添加一位访客，由对方用自己的微信扫码
  status [--json]               微信桥和队列的状况
  trace [ID] [--json]           一条消息的经过（ID 的结尾即可）；不带 ID 则列出最近的消息
  trace --search 关键词         在全部消息、文件名和回复里查找
  trace --from 名字或序号       某个人最近的消息
  logs [-f] [--id ID] [--json]  日志的末尾；-f 持续输出
  doctor [--json]               检查安装，并说明怎么修
  --help, --version

数据在 $DSH_HOME/wechat-queue（默认 ~/.dsh/wechat-queue）。
退出码：0 正常，1 有问题或没找到，2 用法不对。`,
  unknownCommand: (name: string): string => `没有 ${name} 这个命令。`,
  unexpected: (what: string, command: string): string => `${command} 不接受 ${what}。`,
  badUrl: '--base-url 必须是 https:// 地址，或本机的 http:// 地址。',
  noFolder: (folder: string): string => `${folder} 不存在：插件还没有运行过，或 DSH_HOME 不对。`,
  noMessages: '还没有消息。',
  noSuchMessage: (id: string): string => `没有 ID 以 ${id} 结尾的消息。`,
  ambiguous: (id: string, count: number): string => `有 ${count} 条消息的 ID 以 ${id} 结尾，请多给几位：`,
  counts: (open: number, unsent: number): string => `进行中 ${open} · 待发送 ${unsent}`,
  guests: {
    title: '访客：',
    connection: people.zh.guests.connection,
    fullTools: people.zh.guests.fullTools,
    unknown: (typed: string): string => `找不到 ${typed} 这个人。status 会列出访客。`,
  },
  login: {
    link: '扫不了的话，在手机微信里打开这个链接：',
    noInput: '需要输入手机上的数字，但输入已经结束。',
    inForce: '微信桥已经用上新的登录。现在可以在微信里给机器人发消息了。',
    guestInForce: (name: string): string => `${name} 已成为访客。请对方给微信里新出现的机器人发一条消息。`,
    wasGuest: (name: string): string =>
      `扫码的是已有的访客 ${name}，所以没有添加新访客，只更新了登录。请对方给微信里新出现的机器人发一条消息。`,
    badName: '--guest 的名字最多 24 个字，不能为空、不能全是数字、不能叫“机主”或 owner，也不能含 @。',
    anonymous: '微信没有告知扫码的是谁，所以没有添加访客。请再试一次。',
    removedMeanwhile: '等待扫码期间有访客被移除，所以这个二维码不能再用来添加访客。如果仍要添加，请重新运行这条命令。',
    wasOwner: '扫码的是机主本人，所以没有添加访客，只更新了机主的登录。',
    someoneElse: (user: string): string => `扫码的是 ${user}，不是机主。`,
    ownerIsSet: '配置里的 owner 已指定机主，因此不能移交。',
    askHandOver:
      '输入“移交”，此人就成为机主：原机主及其访客的登录、消息记录、对话和附件，以及默认工作文件夹里的全部文件都会被清除，无法恢复。',
    askName: '输入一个名字，就把此人添加为访客；直接按回车则不做任何改动。',
    unchanged: '没有做任何改动，这个登录也没有保存。',
    atNextStart: '微信桥下次启动时会用上这个登录，并把它移入 DSH 的凭据库。',
  },
  doctor: {
    node: (version: string): string => `Node ${version}`,
    nodeRemedy: '请安装 Node 22.19 或更新的版本。',
    installed: (profiles: string): string => `插件已安装在 profile：${profiles}`,
    notInstalled: (home: string): string => `${home} 里没有哪个 profile 安装了插件`,
    installRemedy: '在 DSH 的「插件」页安装，或运行 dsh plugin --profile <名字> add <路径>；也请检查 DSH_HOME。',
    folder: (folder: string): string => `数据文件夹 ${folder}`,
    folderRemedy: (code: string): string =>
      code === 'ENOENT' ? '它还不存在。装好插件后启动一次 DSH。' : `无法写入（${code}）。请检查它的所有者和权限。`,
    exposed: '其他用户可以读取数据文件夹',
    exposedRemedy: '对它运行 chmod 700。',
    space: (megabytes: number): string => `磁盘剩余 ${megabytes} MB`,
    spaceRemedy: '请腾出空间：磁盘写满后，消息只能等待。',
    journal: (messages: number): string => `消息记录可以读取，共 ${messages} 条`,
    journalUnreadable: '消息记录无法读取',
    handOver: '有一个登录在等微信桥取走',
    handOverRemedy: (path: string): string => `请启动 DSH。在此之前，令牌保存在 ${path}。`,
    environment: '设置了 DSH_WECHAT_QUEUE_TOKEN',
    environmentRemedy: '从这里启动的 DSH 会用它，而不用扫码保存的登录。不需要的话请去掉。',
    envRefused: (path: string, names: string): string => `${path} 里设置了 ${names}，DSH 会因此拒绝启动`,
    envRefusedRemedy: '请从这个文件里删掉，需要的话改设为真正的环境变量。',
    envRefusedByOlder: (path: string, names: string): string =>
      `${path} 里设置了 ${names}，0.1.0-rc.8 等旧版 DSH 会因此拒绝启动`,
    envRefusedByOlderRemedy: 'DSH 能启动就不用管；启动不了，请从这个文件里删掉。',
    proxy: {
      used: (source: string): string => `设置了代理 ${source}，DSH 0.1.3 起会通过它连接微信`,
      bypassed: (source: string): string => `设置了代理 ${source}，但 NO_PROXY 已让微信直连`,
      unsupported: (source: string): string => `设置了代理 ${source}，但 DSH 只支持 HTTP 代理，微信仍是直连`,
    },
    proxyRemedy:
      '代理一关，微信就连不上。想让微信直连，请把 weixin.qq.com 加进 NO_PROXY，再重启 DSH。0.1.3 之前的 DSH 不走代理，不用改；在 .env 里写 NO_PROXY 反而会让它无法启动。',
  },
}

const en: CliWording = {
  usage: `Usage: dsh-wechat-queue <command> [options]

  login [--base-url URL]        log in by scanning a code in this terminal
  login --guest NAME            add a guest, who scans the code with their own WeChat
  status [--json]               how the bridge and its queue are
  trace [ID] [--json]           one message's life (an ending of the id will do), or the recent messages
  trace --search WORDS          find words in all messages, file names and answers
  trace --from NAME|NUMBER      one person's recent messages
  logs [-f] [--id ID] [--json]  the log's tail; -f follows it
  doctor [--json]               check the installation, and say how to mend it
  --help, --version

The data is in $DSH_HOME/wechat-queue (by default ~/.dsh/wechat-queue).
Exit codes: 0 fine, 1 something is wrong or was not found, 2 wrong usage.`,
  unknownCommand: (name) => `There is no command ${name}.`,
  unexpected: (what, command) => `${command} does not take ${what}.`,
  badUrl: '--base-url must be an https:// address, or an http:// address on this computer.',
  noFolder: (folder) => `${folder} does not exist: the plugin has not run yet, or DSH_HOME is wrong.`,
  noMessages: 'No messages yet.',
  noSuchMessage: (id) => `No message has an id that ends in ${id}.`,
  ambiguous: (id, count) => `${count} messages have an id that ends in ${id}. Give more of it:`,
  counts: (open, unsent) => `In progress ${open} · To send ${unsent}`,
  guests: {
    title: 'Guests:',
    connection: people.en.guests.connection,
    fullTools: people.en.guests.fullTools,
    unknown: (typed) => `Nobody is known as ${typed}. status lists the guests.`,
  },
  login: {
    link: 'If it does not scan, open this link in WeChat on the phone:',
    noInput: 'The digits on the phone are needed, but the input has ended.',
    inForce: 'The bridge is using the new login. Write to the bot in WeChat.',
    guestInForce: (name) => `${name} is now a guest. Ask them to write to the bot that has appeared in their WeChat.`,
    wasGuest: (name) =>
      `That was ${name}, who is a guest already, so their login was renewed and nobody was added. Ask them to write to the bot that has appeared in their WeChat.`,
    badName: 'The name after --guest has 1 to 24 characters. It cannot be a number, “owner” or “机主”, or hold an @.',
    anonymous: 'WeChat did not say who scanned, so nobody was added. Try again.',
    removedMeanwhile:
      'A guest was removed while this code was waiting, so it adds nobody. To add this person, run the command again.',
    wasOwner: 'That was the owner’s own WeChat, so their login was renewed and nobody was added.',
    someoneElse: (user) => `The code was scanned by ${user}, who is not the owner.`,
    ownerIsSet: 'The setting “owner” names the owner, so the bridge cannot be handed over.',
    askHandOver:
      'Type “hand over” to make them the owner. That erases for good the logins, history, conversations and attachments of the present owner and their guests, and all files in the default working folder.',
    askName: 'Type a name to add them as a guest, or just press Enter to change nothing.',
    unchanged: 'Nothing was changed, and that login was not kept.',
    atNextStart: 'The bridge picks the login up at its next start, and moves it into DSH’s credential store.',
  },
  doctor: {
    node: (version) => `Node ${version}`,
    nodeRemedy: 'Install Node 22.19 or later.',
    installed: (profiles) => `The plugin is installed in: ${profiles}`,
    notInstalled: (home) => `No profile in ${home} has the plugin`,
    installRemedy:
      'Install it on DSH’s Plugins page or with dsh plugin --profile <name> add <path>, and check DSH_HOME.',
    folder: (folder) => `Data folder ${folder}`,
    folderRemedy: (code) =>
      code === 'ENOENT'
        ? 'It does not exist yet. Start DSH once with the plugin installed.'
        : `It cannot be written (${code}). Check its owner and permissions.`,
    exposed: 'Other users can read the data folder',
    exposedRemedy: 'Run chmod 700 on it.',
    space: (megabytes) => `${megabytes} MB free on its disk`,
    spaceRemedy: 'Free some space: on a full disk, messages can only wait.',
    journal: (messages) => `The journal can be read; messages in it: ${messages}`,
    journalUnreadable: 'The journal cannot be read',
    handOver: 'A login is waiting for the bridge to pick it up',
    handOverRemedy: (path) => `Start DSH. Until then the token lies in ${path}.`,
    environment: 'DSH_WECHAT_QUEUE_TOKEN is set',
    environmentRemedy: 'A DSH started from here uses it instead of a scanned login. Unset it unless you mean that.',
    envRefused: (path, names) => `${path} sets ${names}, so DSH refuses to start`,
    envRefusedRemedy: 'Remove that from the file. If you need it, set it as a real environment variable.',
    envRefusedByOlder: (path, names) => `${path} sets ${names}, so an older DSH, such as 0.1.0-rc.8, refuses to start`,
    envRefusedByOlderRemedy: 'If your DSH starts, all is well. If not, remove that from the file.',
    proxy: {
      used: (source) => `A proxy is set in ${source}; DSH 0.1.3 and later reach WeChat through it`,
      bypassed: (source) => `A proxy is set in ${source}, but NO_PROXY keeps WeChat direct`,
      unsupported: (source) => `A proxy is set in ${source}, but DSH uses only HTTP proxies, so WeChat stays direct`,
    },
    proxyRemedy:
      'WeChat is cut off whenever the proxy is. To connect directly, add weixin.qq.com to NO_PROXY and restart DSH. Before 0.1.3, change nothing: DSH uses no proxy, and does not start with NO_PROXY in a .env file.',
  },
}

type CliWording = typeof zh

export const CLI: Record<Language, CliWording> = { zh, en }
