// A month of finished messages, made by repeating the lines that the plugin itself wrote for one.
import { readdirSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { localDay } from '../../lib/store/files.ts'
import type { Rig } from '../../test/support/rig.ts'
import { boot } from './bridges.ts'

const DAYS = 30
const DAY_MS = 86_400_000
export const QUESTION = '帮我看一下昨天那份报表里，华东区的数字为什么和上周对不上？'
const ANSWER = '我对比了两份报表。差异来自三笔退货，它们在 `orders.xlsx` 里被记到了本周。'.repeat(5)

/** Leaves `count` answered messages in the rig's journal, and DSH stopped. Gives the id of one in the middle. */
export async function fillJournal(rig: Rig, count: number) {
  await boot(rig)
  const unscript = rig.model.on(QUESTION, ANSWER)
  const id = rig.phone.say(QUESTION)
  const { clientId } = await rig.until(() => rig.journal().find(({ type }) => type === 'sent'))
  unscript()
  await rig.stop()
  const sample = rig.journal().map((line) => JSON.stringify({ ...line, n: '$N', at: '$AT' }))
  for (const name of readdirSync(rig.dataDir)) if (/\.jsonl$|^checkpoint/.test(name)) rmSync(join(rig.dataDir, name))

  const idOf = (index: number) => String(BigInt(id) - BigInt(count - index) * 4_194_319n)
  const perDay = count / DAYS
  let n = 0
  for (let day = 0; day < DAYS; day++) {
    const time = Date.now() - (DAYS - 1 - day) * DAY_MS - 60_000
    const lines = Array.from({ length: perDay }, (_, offset) => day * perDay + offset).flatMap((index) =>
      sample.map((line) =>
        line
          .replace('"$N"', String(++n))
          .replace('$AT', new Date(time + index).toISOString())
          .replaceAll(id, idOf(index))
          .replace(/(?<="fingerprint":")[^"]+/, String(index).padStart(16, 'f'))
          .replaceAll(clientId, `${clientId.slice(0, -8)}${index.toString(16).padStart(8, '0')}`),
      ),
    )
    writeFileSync(join(rig.dataDir, `queue-${localDay(time)}.jsonl`), `${lines.join('\n')}\n`)
  }
  return idOf(count / 2)
}
