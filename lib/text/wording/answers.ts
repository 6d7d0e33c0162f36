export const zh = {
  answer: {
    empty: '已完成。',
    truncated: '（回答达到模型的长度上限，没有写完。发“继续”可以接着写。）',
    fileSkipped: (name: string, source: string, why: string): string =>
      `⚠️ 文件 ${name} 没有发送：${why}。位置：${source}`,
    fileMissing: (path: string): string => `📎 没有找到可以发送的 ${path}，所以没有附上文件。`,
    moreSkipped: (count: number): string => `⚠️ 另有 ${count} 个文件也没能发送。`,
    tooManyFiles: (sent: number, left: number): string =>
      `📎 文件较多，只发了 ${sent} 个，还有 ${left} 个没发。需要的话，告诉我要哪个，或者让我打包发来。`,
    linksNotSent: (paths: string[], count: number): string =>
      `📎 ${paths.join('、')} ${count > paths.length ? `等 ${count} 个文件` : ''}没有随消息发送。需要的话，让我发给你。`,
    skipReason: {
      'too-large': '文件太大',
      empty: '文件是空的',
      unreadable: '无法读取',
      missing: '找不到这个文件',
      'not-deliverable': '不在 deliverables 文件夹里',
    },
  },
}

export const en: typeof zh = {
  answer: {
    empty: 'Done.',
    truncated: '(The answer hit the model’s length limit. Send “go on” for the rest.)',
    fileSkipped: (name, source, why) => `⚠️ ${name} was not sent: ${why}. It is at ${source}`,
    fileMissing: (path) => `📎 No file is attached, as there is no ${path} that could be sent.`,
    moreSkipped: (count) => `⚠️ ${count} more could not be sent either.`,
    tooManyFiles: (sent, left) =>
      `📎 Only ${sent} of ${sent + left} files were sent. Ask for the ones you need, or for all of them as a zip.`,
    linksNotSent: (paths, count) =>
      `📎 Not sent: ${paths.join(', ')}${count > paths.length ? ` and ${count - paths.length} more` : ''}. Ask for any that you need.`,
    skipReason: {
      'too-large': 'it is too large',
      empty: 'it is empty',
      unreadable: 'it cannot be read',
      missing: 'it was not found',
      'not-deliverable': 'it is not in the deliverables folder',
    },
  },
}
