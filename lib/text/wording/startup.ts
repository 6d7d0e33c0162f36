export const zh = {
  startup: {
    badValue: (key: string, value: string, allowed: string): string =>
      `配置项 ${key} 的值 ${value} 不可用。允许：${allowed}。`,
    unknownKey: (key: string, value: string, keys: string[]): string =>
      `没有 ${key} 这个配置项（值为 ${value}）。${keys.length === 1 ? `是想写 ${keys.join()} 吗？` : `可用的配置项：${keys.join(', ')}。`}`,
    mendConfig:
      '请在微信面板的「设置」里重新设定这一项，或修改 DSH 配置文件 cordis.patch.yml 里 wechat-queue 的 config，保存后自动生效。',
    allowed: {
      mapping: '每行一个“名称: 值”，用英文冒号，冒号后留一个空格',
      flag: 'true 或 false',
      text: '文字',
      folder: '可以写入的文件夹，写绝对路径或以 ~/ 开头；Windows 路径不要加双引号',
      url: 'https:// 地址，或本机的 http:// 地址',
      user: '微信用户 ID，如 abc@im.wechat',
      users: '微信用户 ID 的列表，如 [abc@im.wechat]',
      range: (least: number, most: number): string => `${least} 到 ${most} 的整数`,
      number: (least: number, most: number): string => `${least} 到 ${most} 之间的数`,
    },
    locked: '另一个 DSH 正在使用这个数据文件夹。它退出后，这里会自动接手。',
    newerFormat: (path: string): string => `${path} 由更新版本的插件写入，文件未改动。请升级插件。`,
    damagedFile: (path: string): string => `${path} 已损坏，文件未改动。请修复或移走这个文件，再重新启动。`,
    other: (detail: string): string => `微信桥没能启动：${detail}`,
  },
}

export const en: typeof zh = {
  startup: {
    badValue: (key, value, allowed) => `The setting ${key} cannot be ${value}. Allowed: ${allowed}.`,
    unknownKey: (key, value, keys) =>
      `There is no setting ${key} (given as ${value}). ${keys.length === 1 ? `Did you mean ${keys.join()}?` : `The settings are: ${keys.join(', ')}.`}`,
    mendConfig:
      'Set it anew under Settings in the WeChat panel, or fix the wechat-queue config in the profile’s cordis.patch.yml; it applies as soon as you save.',
    allowed: {
      mapping: 'one “name: value” per line, with a plain colon and a space after it',
      flag: 'true or false',
      text: 'text',
      folder:
        'a writable folder, as an absolute path or one that begins with ~/; a Windows path must not be in double quotes',
      url: 'an https:// address, or an http:// address on this computer',
      user: 'a WeChat user id, like abc@im.wechat',
      users: 'a list of WeChat user ids, like [abc@im.wechat]',
      range: (least, most) => `a whole number from ${least} to ${most}`,
      number: (least, most) => `a number from ${least} to ${most}`,
    },
    locked: 'Another DSH is using this data folder. This one takes over when that one quits.',
    newerFormat: (path) =>
      `${path} was written by a newer release of the plugin and was left untouched. Upgrade the plugin.`,
    damagedFile: (path) => `${path} is damaged and was left untouched. Repair it or move it away, then start again.`,
    other: (detail) => `The WeChat bridge could not start: ${detail}`,
  },
}
