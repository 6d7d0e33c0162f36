import { lines } from '../format.ts'

export const zh = {
  guest: {
    trusted: (id: string): string =>
      `已允许 ${id} 作为访客使用。\n访客的智能体只能读写自己的文件夹、搜索网页，不能运行命令，也看不到你的文件。模型费用由你承担。另外，目前微信似乎只把扫码者本人的消息交给机器人。`,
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
  sidebar: { owner: '微信', guest: '微信访客' },
}

export const en: typeof zh = {
  guest: {
    trusted: (id) =>
      `${id} is now a guest.\nA guest’s agent can use only its own folder and web search. It cannot run commands or see your files. You pay for its use of the model. Also, WeChat currently seems to deliver messages only from the person who scanned the code.`,
    distrusted: (id) => `${id} is no longer a guest, and their unfinished messages were stopped.`,
    usage: (command) => `Give the whole user id, like /${command} abc@im.wechat. /trustlist shows recent senders.`,
    isOwner: 'That is your own id.',
    notGuest: (id) => `${id} is not a guest. /trustlist shows who is.`,
    list: (guests, refused) =>
      lines(
        guests.length > 0 ? lines('Guests:', ...guests) : 'There are no guests.',
        refused.length > 0 && lines('\nRecently refused:', ...refused),
      ),
  },
  sidebar: { owner: 'WeChat', guest: 'WeChat guest' },
}
