/** The panel's words on logins and people. It runs in the browser too. */

export const zh = {
  login: {
    code: '登录二维码',
    how: ['在微信里点「+」→「扫一扫」', '在手机上确认；如果显示数字，就填到这里', '给微信里新出现的机器人发消息'],
    digits: '手机上的数字',
    submit: '确定',
    showCode: '显示二维码',
    newCode: '获取新的二维码',
    again: '重新扫码',
    out: '退出登录',
    confirmOut: '退出后要重新扫码才能再用。排队的消息和对话会保留。',
    account: '账号',
    owner: '主人',
    bot: '机器人',
    fromEnvironment: '登录来自环境变量 DSH_WECHAT_QUEUE_TOKEN，没有保存；每次启动 DSH 都以它为准。',
  },
  guests: {
    warning:
      '访客的智能体能读取这台电脑上的文件，包括 DSH 的密钥和消息记录，只添加你信任的人。另外，据目前所知，微信只会把扫码者本人的消息交给机器人。',
    trusted: '访客',
    refused: '最近被拒绝的发送者',
    none: '没有',
    id: '微信用户 ID',
    trust: '添加为访客',
    distrust: '移除',
  },
  refusal: {
    'bad-user': '请填写完整的用户 ID，例如 abc@im.wechat。',
    'no-owner': '请先登录。',
    'is-owner': '这是主人自己的 ID。',
    locked: '请在正在处理微信的那个 DSH 里退出登录。',
  },
}

export const en: typeof zh = {
  login: {
    code: 'Login code',
    how: [
      'In WeChat, tap + and then Scan',
      'Confirm on the phone; if it shows digits, enter them here',
      'Write to the bot that appears in WeChat',
    ],
    digits: 'Digits on the phone',
    submit: 'Submit',
    showCode: 'Show the code',
    newCode: 'Get a new code',
    again: 'Scan again',
    out: 'Log out',
    confirmOut: 'You will have to scan again. The queue and the conversation are kept.',
    account: 'Account',
    owner: 'Owner',
    bot: 'Bot',
    fromEnvironment: 'This login comes from DSH_WECHAT_QUEUE_TOKEN. It is not stored, and wins whenever DSH starts.',
  },
  guests: {
    warning:
      'A guest’s agent can read files on this computer, DSH’s keys and the message journal among them, so add only people you trust. Also, as far as is known, WeChat passes on messages from the person who scanned the code alone.',
    trusted: 'Guests',
    refused: 'Recently refused',
    none: 'None',
    id: 'WeChat user id',
    trust: 'Trust',
    distrust: 'Distrust',
  },
  refusal: {
    'bad-user': 'Give the whole user id, like abc@im.wechat.',
    'no-owner': 'Log in first.',
    'is-owner': 'That is the owner’s own id.',
    locked: 'Log out in the DSH that handles WeChat.',
  },
}
