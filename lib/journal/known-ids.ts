import { hash } from 'node:crypto'
import { CheckpointPart } from './checkpoint-part.ts'
import { isArrival, type Entry } from './entries.ts'
import type { Arrival } from './message-entries.ts'
import type { Projection } from './projection.ts'

const SLOT_BYTES = 8
const TABLE_BYTES = 256 * 1024
const KEYS_PER_TABLE = (TABLE_BYTES / SLOT_BYTES) * 0.75
/** A look-up rarely needs more than one read of this size. */
const READ_BYTES = 512

interface Saved {
  table: Buffer
  count: number
  lastDays: string[]
}

/**
 * The ids and fingerprints of all messages in the journal, so that none is taken twice. Their 64-bit digests fill hash
 * tables of a fixed size. Only the newest table stays in memory; the full ones are parts of the checkpoint.
 */
export class KnownIds implements Projection<Saved> {
  #table: Buffer = Buffer.alloc(TABLE_BYTES)
  #count = 0
  #full: { part: CheckpointPart; lastDay: string }[] = []

  /** Whether any message has this id; or one of that sender's; or one that they sent to that bot. */
  hasId(id: string, from?: string, bot?: string): boolean {
    return this.#has(idKey(id, from, bot))
  }

  hasFingerprint(fingerprint: string): boolean {
    return this.#has(`fingerprint ${fingerprint}`)
  }

  apply(entry: Entry, day: string): void {
    const digests = isArrival(entry) ? digestsOf(entry) : entry.type === 'erased' ? entry.digests : undefined
    for (const digest of digests ?? []) this.#add(asNumber(digest), day)
  }

  expire(firstKeptDay: string): void {
    this.#full = this.#full.filter(({ lastDay }) => lastDay >= firstKeptDay)
  }

  save(): Saved {
    return { table: this.#table, count: this.#count, lastDays: this.#full.map(({ lastDay }) => lastDay) }
  }

  parts(): CheckpointPart[] {
    return this.#full.map(({ part }) => part)
  }

  restore({ table, count, lastDays }: Saved, parts: CheckpointPart[]): void {
    table.copy(this.#table)
    this.#count = count
    this.#full = parts.map((part, index) => ({ part, lastDay: lastDays[index] ?? '' }))
  }

  #has(key: string): boolean {
    const digest = asNumber(digestOf(key))
    if (this.#findInMemory(digest).isTaken) return true
    return this.#full.some(({ part }) => findSlot(digest, (start, length) => part.read(start, length)).isTaken)
  }

  #add(digest: bigint, day: string): void {
    const { position, isTaken } = this.#findInMemory(digest)
    if (isTaken) return
    this.#table.writeBigUInt64LE(digest, position)
    if (++this.#count < KEYS_PER_TABLE) return
    this.#full.push({ part: CheckpointPart.of(this.#table), lastDay: day })
    this.#table = Buffer.alloc(TABLE_BYTES)
    this.#count = 0
  }

  #findInMemory(digest: bigint): Slot {
    return findSlot(digest, (start, length) => this.#table.subarray(start, start + length))
  }
}

interface Slot {
  position: number
  isTaken: boolean
}

/** All that a message is known by. Neither its sender nor its text can be read from these. */
export function digestsOf({ id, from, bot, fingerprint }: Arrival): string[] {
  const keys = [idKey(id), idKey(id, from), bot && idKey(id, from, bot), fingerprint && `fingerprint ${fingerprint}`]
  return keys.flatMap((key) => (key ? digestOf(key) : []))
}

/** The id of a message's record, if another sender's message or another bot's has WeChat's id already. */
export function distinctId(id: string, from: string, bot = ''): string {
  return `${id}-${digestOf(`${from} ${bot}`).slice(0, 8)}`
}

function idKey(id: string, from = '', bot = ''): string {
  return `id ${id} ${from} ${bot}`
}

function digestOf(key: string): string {
  return hash('sha256', key).slice(0, SLOT_BYTES * 2)
}

/** Never 0, which marks a free slot. */
function asNumber(digest: string): bigint {
  return BigInt(`0x${digest}`) || 1n
}

/** The slot that holds `digest`, or else the free one where it belongs, by linear probing. */
function findSlot(digest: bigint, read: (start: number, length: number) => Buffer): Slot {
  let start = Number(digest % BigInt(TABLE_BYTES / SLOT_BYTES)) * SLOT_BYTES
  for (;;) {
    const slots = read(start, Math.min(READ_BYTES, TABLE_BYTES - start))
    for (let offset = 0; offset < slots.length; offset += SLOT_BYTES) {
      const held = slots.readBigUInt64LE(offset)
      if (held === digest || held === 0n) return { position: start + offset, isTaken: held === digest }
    }
    start = (start + slots.length) % TABLE_BYTES
  }
}
