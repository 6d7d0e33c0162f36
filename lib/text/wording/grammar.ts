import { span } from '../format.ts'

export const timeZh = (ms: number): string => span(ms, ['秒', '分钟', '小时', '天'])
export const timeEn = (ms: number): string => span(ms)
export const count = (number: number, one: string, many = `${one}s`): string => `${number} ${number === 1 ? one : many}`
export const capital = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1)
