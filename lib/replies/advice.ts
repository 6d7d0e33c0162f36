/** The next step after an error. Providers differ in their codes and their language, so the message counts too. */
import type { Fault } from '../store/errors.ts'
import { clip, excerpt, literal } from '../text/format.ts'
import type { Wording } from '../text/wording/index.ts'
import { translate } from '../text/wording/native.ts'

type ErrorClass = keyof Wording['notice']['advice']

const BY_CODE: Partial<Record<string, ErrorClass>> = {
  HTTP_402: 'QUOTA',
  ACCOUNT_QUOTA: 'QUOTA',
  INVALID_CREDENTIAL: 'AUTH',
  ACCOUNT_SIGN_IN_REQUIRED: 'SIGN_IN',
  ACCOUNT_TOKEN_INVALID: 'SIGN_IN',
  CONTEXT_WINDOW_EXCEEDED: 'CONTEXT',
  HTTP_413: 'CONTEXT',
  HTTP_404: 'MODEL',
  UNKNOWN_MODEL: 'MODEL',
  NO_ADAPTER: 'MODEL',
  CONTENT_FILTER: 'CONTENT_RISK',
  CONTENT_REFUSED: 'CONTENT_RISK',
  HTTP_451: 'CONTENT_RISK',
  HTTP_408: 'TRANSPORT',
  EMPTY_RESPONSE: 'SERVER',
  MALFORMED_RESPONSE: 'SERVER',
  STREAM_CLOSED: 'TRANSPORT',
  TIMEOUT: 'TRANSPORT',
  EDQUOT: 'ENOSPC',
  GOAL_UNREPORTED: 'INTERRUPTED',
}

/** The codes that come from a provider's HTTP status, under which it reports whatever it likes. */
const FROM_STATUS = /^(INVALID_REQUEST|HTTP_\d+|AUTH|RATE_LIMIT|SERVER)$/
/** The provider refuses the request itself, and would again. */
const REFUSAL = /^(INVALID_REQUEST|HTTP_4\d\d)$/

const BY_MESSAGE: [RegExp, ErrorClass][] = [
  [
    /content.{0,12}(risk|filter|policy|moderation)|inappropriate|high risk|sensitive|data.?inspection|敏感|违规|不安全|不当内容|内容.{0,4}(审核|风险)/i,
    'CONTENT_RISK',
  ],
  [
    /insufficient.{0,8}(balance|quota|credit|fund)|arrear|billing|余额不足|欠费|额度.{0,4}(不足|用尽|用完)|充值/i,
    'QUOTA',
  ],
  [
    /context.{0,12}(length|window)|too many tokens|(prompt|input).{0,12}too long|上下文.{0,8}(超|过长)|(输入|长度).{0,8}(超|过长)/i,
    'CONTEXT',
  ],
  [
    /model.{0,60}(not.{0,3}(exist|found)|unavailable)|(unknown|invalid|no such) model|模型.{0,40}(不存在|无效|已下线)/i,
    'MODEL',
  ],
  [/(invalid|incorrect|expired).{0,8}(api.?key|token)\b|(api.?key|密钥|令牌).{0,8}(invalid|无效|错误|过期)/i, 'AUTH'],
]

/** `again` is what to send for another try. A guest is not told to do what only the owner can. */
export function adviceFor(
  { code, message }: Fault,
  again: string,
  { guest, notice, native }: Wording,
  isGuest = false,
): string {
  if (code === 'TOOL_OUTCOME_UNKNOWN') return notice.toolOutcomeUnknown(clip(message, 400), again)
  if (code === 'APPROVAL_INTERRUPTED') return notice.approvalInterrupted(clip(message, 400), again)
  if (code === 'FOLDER_MISSING') return notice.folderMissing(literal(message), again)
  if (code === 'COMMAND_REFUSED') return notice.commandRefused(translate(clip(message, 400), native))
  const opening = message.slice(0, 500)
  const worded = FROM_STATUS.test(code) ? BY_MESSAGE.find(([pattern]) => pattern.test(opening))?.[1] : undefined
  const errorClass = worded ?? BY_CODE[code] ?? code
  if (isGuest && Object.hasOwn(guest.trouble, errorClass))
    return guest.askOwner(guest.trouble[errorClass as keyof typeof guest.trouble], again)
  if (Object.hasOwn(notice.advice, errorClass)) return notice.advice[errorClass as ErrorClass](again)
  const detail = literal(message ? `${code}: ${excerpt(message, 160)}` : code)
  return REFUSAL.test(code) ? notice.requestRefused(detail) : notice.otherError(detail, again)
}
