import { lines, numbered } from '../format.ts'

export const zh = {
  setting: {
    model: '模型',
    preset: '预设',
    cwd: '文件夹',
    permission: '权限',
    /** By DSH's names. */
    permissions: {
      'read-only': ['只读', '改动任何文件都要你批准'],
      'workspace-write': ['仅限文件夹', '可以改当前文件夹里的文件，别处的要你批准'],
      'danger-full-access': ['完全访问', '什么都能改，不再问你；拿到你手机的人就能控制电脑'],
    } as Partial<Record<string, [label: string, meaning: string]>>,
    presets: {
      standard: '常用工具都有，适合大多数任务',
      code: '写一段程序来调用工具，适合批量操作',
      ptc: '写一段程序来调用工具，适合批量操作',
      minimal: '只有命令行和编辑器',
      cordis: '标准工具，另外可以开发 DSH 插件',
    } as Partial<Record<string, string>>,
    explained: (name: string, meaning: string): string => `${name}：${meaning}`,
    show: (name: string, value: string, choices: string[], command: string): string =>
      lines(
        `${name}：${value}`,
        choices.length > 0 && `\n可选：\n${numbered(choices)}\n\n发 /${command} 序号或名称 切换。`,
      ),
    unknown: (given: string): string => `没有「${given}」这个选项，设置没有变。`,
    changed: (name: string, value: string): string => `${name}已改为 ${value}。`,
    needsFresh: '已开始新对话，让这项设置生效。',
    boundKeepsOwn: '电脑上的对话沿用它自己的设置。这项设置用于微信里的对话，/unbind 之后生效。',
    cwdUsage: (folders: string[]): string =>
      `${folders.length > 0 ? `\n最近用过：\n${numbered(folders)}\n\n发 /cwd 序号或路径` : '发 /cwd 路径'} 更换，会开始新对话。`,
    offerEarlier: (topic: string): string => `上次在这里聊的是「${topic}」，发 /sessions 1 可以接着聊。`,
    noSuchFolder: (path: string): string => `电脑上没有这个文件夹，设置没有变：${path}`,
    prompt: (text: string | undefined): string =>
      text
        ? `附加提示词：\n${text}\n\n发 /prompt clear 清除。`
        : '还没有附加提示词。发 /prompt 内容 来设置，之后每次对话都会带上。',
    promptSet: '附加提示词已保存，从下一条消息起生效。',
    promptCleared: '附加提示词已清除。',
    promptIgnored: '注意：minimal 预设不读取附加提示词。',
  },
}

export const en: typeof zh = {
  setting: {
    model: 'Model',
    preset: 'Preset',
    cwd: 'Directory',
    permission: 'Permission',
    permissions: {
      'read-only': ['read-only', 'every change to a file needs your approval'],
      'workspace-write': ['workspace-write', 'it may change files in the working directory, and asks for others'],
      'danger-full-access': [
        'danger-full-access',
        'it may change anything unasked; whoever holds your phone has your computer',
      ],
    },
    presets: {
      standard: 'all the usual tools; right for most tasks',
      code: 'calls its tools from a program; good for bulk work',
      ptc: 'calls its tools from a program; good for bulk work',
      minimal: 'only a shell and an editor',
      cordis: 'the usual tools, and those for writing DSH plugins',
    },
    explained: (name, meaning) => `${name}: ${meaning}`,
    show: (name, value, choices, command) =>
      lines(
        `${name}: ${value}`,
        choices.length > 0 && `\nChoices:\n${numbered(choices)}\n\nSend /${command} and a number or name to switch.`,
      ),
    unknown: (given) => `There is no “${given}”, so nothing has changed.`,
    changed: (name, value) => `${name} is now ${value}.`,
    needsFresh: 'That needs a new conversation, so one has begun.',
    boundKeepsOwn: 'The bound session keeps its own settings. This one is for your own conversation, after /unbind.',
    cwdUsage: (folders) =>
      `${folders.length > 0 ? `\nRecent:\n${numbered(folders)}\n\nSend /cwd and a number or a path` : 'Send /cwd and a path'} to change it, which starts a new conversation.`,
    offerEarlier: (topic) => `Your last conversation here was “${topic}”. Send /sessions 1 to continue it.`,
    noSuchFolder: (path) => `The computer has no such folder, so nothing has changed: ${path}`,
    prompt: (text) =>
      text
        ? `Standing instructions:\n${text}\n\nSend /prompt clear to remove them.`
        : 'There are no standing instructions. To set them, send /prompt and your text.',
    promptSet: 'Standing instructions saved. They apply from your next message.',
    promptCleared: 'Standing instructions removed.',
    promptIgnored: 'Note that the minimal preset does not read them.',
  },
}
