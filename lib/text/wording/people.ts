import { lines, numbered } from '../format.ts'

interface Listed {
  name: string
  hasFullTools: boolean
  isCutOff: boolean
}

export const zh = {
  guest: {
    trusted: (id: string): string =>
      `已允许 ${id} 作为访客使用。\n访客的智能体只能读写自己的文件夹、搜索网页，不能运行命令，也看不到你的文件。模型费用由你承担。\n微信只把扫码者本人的消息交给机器人，所以对方多半还需要扫码：请在电脑上打开面板的「访客」添加。`,
    distrusted: (name: string): string =>
      `已移除访客 ${name}，其未完成的消息已停止。要清除其记录和文件，请在电脑上打开面板的「访客」。`,
    usage: {
      trust: '请写上完整的用户 ID，如 /trust abc@im.wechat。要让家人扫码加入，请在电脑上打开面板的「访客」。',
      distrust: '请写上访客的名字或序号，如 /distrust 1。发 /trustlist 查看。',
    },
    isOwner: '这是你自己的 ID。',
    notGuest: (name: string): string => `${name} 不是访客。发 /trustlist 查看。`,
    list: (guests: Listed[], refused: string[]): string =>
      lines(
        guests.length > 0
          ? lines(
              '访客：',
              numbered(
                guests.map(
                  ({ name, hasFullTools, isCutOff }) =>
                    name + (hasFullTools ? '（全部工具）' : '') + (isCutOff ? '（登录已失效）' : ''),
                ),
              ),
            )
          : '还没有访客。要添加，请在电脑上打开面板的「访客」。',
        refused.length > 0 && lines('\n最近被拒绝的人：', ...refused),
      ),
    /** The classes of error that only the owner can mend. */
    trouble: {
      QUOTA: '模型账户余额不足',
      AUTH: '模型的 API Key 无效',
      MISSING_CREDENTIAL: '还没有设置模型的 API Key',
      SIGN_IN: 'DSH 的账号已退出登录',
      TRANSPORT: '电脑连不上模型服务',
      BLOCKED: '它被 DSH 或某个插件拦下了',
      ENOSPC: '电脑的磁盘满了',
    },
    askOwner: (trouble: string, again: string): string => `${trouble}。请告诉添加你的人，等对方处理好再发 ${again}。`,
    cutOff: (names: string[]): string =>
      `⚠️ ${names.join('、')} 的登录已失效。请在电脑上打开面板的「访客」，让对方重新扫码。`,
    handedOver:
      '这台电脑上的微信桥已移交给另一个微信账号。这个机器人不会再回复，你的消息记录和附件将从那台电脑上清除。',
    ownerChanged: '这台电脑上的微信桥换了机主，这个机器人不会再回复。想继续使用，请让新的机主添加你。',
  },
  sidebar: { owner: '微信', guest: '微信访客' },
}

export const en: typeof zh = {
  guest: {
    trusted: (id) =>
      `${id} is now a guest.\nA guest’s agent can use only its own folder and web search. It cannot run commands or see your files. You pay for its use of the model.\nWeChat gives a bot only the messages of whoever scanned its code, so they will probably have to scan one: add them under Guests in the panel.`,
    distrusted: (name) =>
      `${name} is no longer a guest, and their unfinished messages were stopped. To erase their history and files, open Guests in the panel.`,
    usage: {
      trust:
        'Give the whole user id, like /trust abc@im.wechat. To let someone join by a scan, open Guests in the panel.',
      distrust: 'Give a guest’s name or number, like /distrust 1. /trustlist shows them.',
    },
    isOwner: 'That is your own id.',
    notGuest: (name) => `${name} is not a guest. /trustlist shows who is.`,
    list: (guests, refused) =>
      lines(
        guests.length > 0
          ? lines(
              'Guests:',
              numbered(
                guests.map(
                  ({ name, hasFullTools, isCutOff }) =>
                    name + (hasFullTools ? ' (full tools)' : '') + (isCutOff ? ' (login ended)' : ''),
                ),
              ),
            )
          : 'There are no guests. To add one, open Guests in the panel.',
        refused.length > 0 && lines('\nRecently refused:', ...refused),
      ),
    trouble: {
      QUOTA: 'The model account has run out of credit',
      AUTH: 'The model’s API key is not valid',
      MISSING_CREDENTIAL: 'No API key is set for the model',
      SIGN_IN: 'DSH’s account is signed out',
      TRANSPORT: 'The computer cannot reach the model service',
      BLOCKED: 'DSH or one of its plugins blocked it',
      ENOSPC: 'The computer’s disk is full',
    },
    askOwner: (trouble, again) =>
      `${trouble}. Tell the person who added you, and send ${again} once they have seen to it.`,
    cutOff: (names) =>
      `⚠️ The login has ended for ${names.join(', ')}. Open Guests in the panel, and have them scan again.`,
    handedOver:
      'The bridge has been handed over to another WeChat account. This bot will not answer any more, and your history and attachments are being erased from that computer.',
    ownerChanged: 'The bridge has a new owner, and this bot will not answer any more. To go on, ask them to add you.',
  },
  sidebar: { owner: 'WeChat', guest: 'WeChat guest' },
}
