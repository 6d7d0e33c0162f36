import type { Config } from '../config.ts'
import type { Host } from '../host/host.ts'
import type { Outbox } from '../outbox/outbox.ts'
import type { Queue } from '../queue/queue.ts'
import type { Journal } from '../store/journal.ts'
import type { Log } from '../store/log.ts'
import type { Wording } from '../text/wording.ts'
import type { Access } from './access.ts'
import type { Conversations } from './conversations.ts'
import type { Link } from './link.ts'
import type { Prompts } from './prompts.ts'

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
}
