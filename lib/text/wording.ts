import { en } from './en.ts'
import { zh } from './zh.ts'

export type Language = 'zh' | 'en'

/** Everything that the bridge itself says. The Chinese wording gives the shape that the English must match. */
export type Wording = typeof zh

export const WORDING: Record<Language, Wording> = { zh, en }
