/** The words of the connection test. It runs in the browser too. */
import type { Language } from './index.ts'

const zh = {
  /** What goes to the phone. */
  sample: {
    name: '连接测试',
    text: '**连接测试**\n\n- 这一行是列表\n- 这是 `代码`\n\n接下来是一张图片和一个文件。',
    file: '能打开这个文件，就说明文件发送正常。\n',
  },
  run: '测试连接',
  help: '给你的微信发一段文字、一张图片和一个文件，看看各自能不能送到。',
  parts: ['带格式的文字', '图片', '文件'],
  fate: {
    waiting: '发送中…',
    held: '还没发出，原因见上方',
    sent: '微信已接收',
    unconfirmed: '微信未确认，手机上可能没收到',
    failed: '没发出去',
  },
  allSent: '微信都已接收。请看看手机：应该有一段带加粗标题的文字、一张绿色对勾的图片和一个能打开的文件。',
  someFailed: '不是每一项都送到了。反馈问题时请附上诊断信息。',
}

const en: typeof zh = {
  sample: {
    name: 'Connection test',
    text: '**Connection test**\n\n- This line is in a list\n- This is `code`\n\nA picture and a file follow.',
    file: 'If you can open this, files get through.\n',
  },
  run: 'Test the connection',
  help: 'Sends a text, a picture and a file to your WeChat, and shows what became of each.',
  parts: ['Formatted text', 'Picture', 'File'],
  fate: {
    waiting: 'Sending…',
    held: 'Not sent yet; the cause is shown above',
    sent: 'Accepted by WeChat',
    unconfirmed: 'Unconfirmed, so the phone may not show it',
    failed: 'Not sent',
  },
  allSent:
    'WeChat took all three. Your phone should show a text with a bold heading, a tick on green, and a file that opens.',
  someFailed: 'Not all of it got through. Add the diagnostics when you report this.',
}

export const CONNECTION_TEST: Record<Language, typeof zh> = { zh, en }
