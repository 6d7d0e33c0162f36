import { lines, numbered } from '../format.ts'

export const zh = {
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
}

export const en: typeof zh = {
  setting: {
    model: 'Model',
    preset: 'Preset',
    cwd: 'Directory',
    show: (name, value, choices, command) =>
      lines(
        `${name}: ${value}`,
        choices.length > 0 && `\nChoices:\n${numbered(choices)}\n\nSend /${command} and a number or name to switch.`,
      ),
    unknown: (given) => `There is no “${given}”, so nothing has changed.`,
    changed: (name, value) => `${name} is now ${value}.`,
    needsFresh: 'That needs a new conversation, so one has begun.',
    boundKeepsOwn: 'The bound session keeps its own settings. This one is for your own conversation, after /unbind.',
    cwdUsage: 'Send /cwd and a path to change it, which starts a new conversation.',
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
