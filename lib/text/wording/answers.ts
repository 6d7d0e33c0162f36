export const zh = {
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
}

export const en: typeof zh = {
  answer: {
    empty: 'Done.',
    truncated: '(The answer hit the model’s length limit. Send “go on” for the rest.)',
    fileSkipped: (name, source, why) => `⚠️ ${name} was not sent: ${why}. It is at ${source}`,
    skipReason: {
      'too-large': 'it is too large',
      empty: 'it is empty',
      unreadable: 'it cannot be read',
      'not-deliverable': 'it is not in the deliverables folder',
    },
  },
}
