import { useState } from 'react'
import type { Board } from '../../report/board.ts'
import type { Page, Query } from '../../report/history.ts'
import type { Row } from '../../report/row.ts'
import type { Shared } from './controls.tsx'
import { useReading } from './reading.ts'

export type Filter = Omit<Query, 'before'> & { needsAttention?: boolean }

/** Whether it hides messages. Showing the commands too does not. */
export function isNarrowed({ words = '', from, needsAttention }: Filter): boolean {
  return Boolean(words.trim() || from) || needsAttention === true
}

export function isSame(one: Filter | undefined, other: Filter): boolean {
  return JSON.stringify(one) === JSON.stringify(other)
}

interface Loaded extends Page {
  filter: Filter
  pages: number
  startedAt?: number
}

export interface History {
  /** Newest first. */
  rows: Row[]
  /** What `rows` were found by. It lags behind while a search runs, and is absent before the first. */
  filter?: Filter
  error?: string
  /** Absent at the end of the journal. */
  loadOlder?: () => void
}

/** The messages that match, as far back as has been asked for, kept up to date. */
export function useHistory({ overview: { board, startedAt }, call }: Shared, filter: Filter): History {
  const [wanted, setWanted] = useState({ filter, pages: 1 })
  const pages = isSame(wanted.filter, filter) ? wanted.pages : 1
  const changes = [startedAt, board.totals, filter.needsAttention && board.needAttention]
  const { value, error } = useReading<Loaded>(
    async (before) => {
      const known = isSame(before?.filter, filter) && before?.startedAt === startedAt ? before : undefined
      if (known?.next && known.pages < pages) {
        const older = await call({ action: 'history', ...filter, before: known.next })
        return { ...known, rows: [...older.rows, ...known.rows], next: older.next, pages }
      }
      const newest = await call({ action: 'history', ...filter })
      // The older pages stay, unless so much has come that there would be a gap before them.
      const isJoined = known && known.pages > 1 && newest.rows.some(({ id }) => known.rows.some((row) => row.id === id))
      return isJoined
        ? { ...known, rows: unique([...known.rows, ...newest.rows]) }
        : { ...newest, filter, pages, startedAt }
    },
    JSON.stringify([filter, pages, changes]),
  )
  return {
    rows: value ? withLive(value, board) : [],
    filter: value?.filter,
    error,
    loadOlder: value?.next ? () => setWanted({ filter, pages: pages + 1 }) : undefined,
  }
}

/** The board is newer than any page, and has a message that has just ended before the next page does. */
function withLive({ rows, next, filter }: Loaded, board: Board): Row[] {
  const ids = new Set(rows.map(({ id }) => id))
  const oldest = next ? Math.min(...rows.map(({ n }) => n)) : 0
  const belongs = (row: Row): boolean =>
    ids.has(row.id) || (!isNarrowed(filter) && row.n > oldest && (filter.withCommands === true || !row.isCommand))
  return unique([...rows, ...[...board.recent, ...board.open].filter(belongs)])
    .filter(({ lead }) => !filter.needsAttention || board.needAttention.includes(lead))
    .sort((one, other) => other.n - one.n)
}

/** Of two rows of one message, the later stays. */
function unique(rows: Row[]): Row[] {
  return [...new Map(rows.map((row) => [row.id, row])).values()]
}
