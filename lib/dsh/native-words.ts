/** DSH knows each control word in one spelling, and takes any other word for a goal to pursue or a task to plan. */
import { plain } from '../text/format.ts'

const WORDS = {
  show: '状态 查看 看 看看 显示 进度 进展 查询 当前 详情 列表 帮助 怎么样 如何 做到哪 做完 好 status show view list info progress current help',
  pause: '暂停 停 停止 停下 停掉 等等 中止 中断 关 关闭 关掉 pause stop halt suspend off',
  resume: '继续 恢复 接着做 继续做 开始 开 开启 打开 启动 进入 重试 resume continue start on retry',
  clear:
    '清除 清空 取消 删除 删掉 移除 结束 终止 放弃 退出 完成 不做 不用做 别做 不要 不用 算 clear cancel delete remove reset end abort quit exit done',
  edit: '修改 编辑 更改 edit',
}

export type Control = keyof typeof WORDS

/** What people put around such a word, as in 停止目标, 暂停一下 and 继续执行吧. */
const FILLER =
  /^(请|先|现在|查看(?=状态|进度))|\s*(一下|执行|进行|运行|下去)?\s*(当前|这个|全部|所有|the |all ?)?(目标|计划|任务|goals?|plan)?(模式| mode)?了?[吧吗呢]?$/g

/** 修改 and the goal's new words. */
const EDIT = new RegExp(`^(${WORDS.edit.replaceAll(' ', '|')})[\\s:：]+(?=\\S)`, 'i')

/** The goal's new words, if the argument asks to change it. */
export function editIn(argument: string): string | undefined {
  return EDIT.test(argument) ? argument.replace(EDIT, '') : undefined
}

/** The control that the whole of an argument asks for, if it is one. */
export function controlIn(argument: string): Control | undefined {
  const typed = plain(argument)
  if (typed.length > 20) return undefined
  const spellings = [typed, typed.replace(FILLER, '')]
  return (Object.keys(WORDS) as Control[]).find((control) =>
    WORDS[control].split(' ').some((word) => spellings.includes(word)),
  )
}
