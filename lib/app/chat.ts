import type { Config } from '../config.ts'
import type { ExtrasSetup } from '../inbound/extras.ts'
import type { AnswerSetup } from '../replies/answers.ts'
import type { Host } from '../dsh/host.ts'
import type { Outbox } from '../outbox/outbox.ts'
import type { Queue } from '../queue/queue.ts'
import type { Journal } from '../journal/journal.ts'
import type { Log } from '../store/log.ts'
import type { Wording } from '../text/wording/index.ts'
import type { Access } from '../people/access.ts'
import type { Conversations } from '../people/conversations.ts'
import type { Link } from '../wechat/link.ts'
import type { Prompts } from '../prompts/prompts.ts'

/** The parts of a running bridge. It has no behaviour of its own; a function picks the parts that it needs. */
export interface Chat {
  config: Config
  wording: Wording
  log: Log
  journal: Journal
  host: Host
  link: Link
  access: Access
  conversations: Conversations
  outbox: Outbox
  prompts: Prompts
  queue: Queue
  extras: ExtrasSetup
  answers: AnswerSetup
}
