import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { beforeEach, expect, it } from 'vitest'
import { Access, userIdIn } from '../../lib/people/access.ts'
import { remove, tempDir } from '../support/home.ts'

const OWNER = 'o9Owner@im.wechat'
const ANN = 'o9Ann-_1@im.wechat'
const BOB = 'o9Bob@im.wechat'

let folder
beforeEach(() => {
  folder = tempDir()
  return () => remove(folder)
})
const open = (allowFrom: string[] = [], owner = OWNER) => Access.open(folder, allowFrom, () => owner)

it.each([
  ANN,
  ` ${ANN}\r\n`,
  `"${ANN}" `,
  `“${ANN}”。`,
  `「${ANN}」`,
  `\uFEFF${ANN}.`,
  'ｏ９Ａｎｎ－＿１＠ｉｍ．ｗｅｃｈａｔ',
])('finds the id in %j', (typed) => expect(userIdIn(typed)).toBe(ANN))

it.each(['', 'Ann', '*', '@im.wechat', 'ann@', `${ANN} ${BOB}`, '../ann@im.wechat', `${'a'.repeat(129)}@im.wechat`])(
  'finds no id in %j',
  (typed) => expect(userIdIn(typed)).toBeUndefined(),
)

it('admits the owner and the guests by their exact ids, and nobody without an owner', async () => {
  const senders = [OWNER, ANN, ANN.toLowerCase(), BOB, 'constructor', '']
  const access = await open([ANN, OWNER])
  expect(senders.map((id) => access.roleOf(id))).toEqual(['owner', 'guest', ...Array(4).fill(undefined)])
  const ownerless = await Access.open(folder, [ANN], () => undefined)
  expect(senders.filter((id) => ownerless.roleOf(id))).toEqual([])
})

it('keeps trust and distrust across a restart, for the owner who gave them', async () => {
  const access = await open([ANN])
  await Promise.all([access.setTrust(BOB, true), access.setTrust(ANN, false)])
  expect((await open([ANN])).guests()).toEqual([BOB])
  expect((await open([ANN], 'another@im.wechat')).guests()).toEqual([ANN])
})

it('lets allowFrom decide again once a command has been taken back', async () => {
  const access = await open([ANN])
  for (const isTrusted of [false, true]) await access.setTrust(ANN, isTrusted)
  for (const isTrusted of [true, false]) await access.setTrust(BOB, isTrusted)
  expect((await open([BOB])).guests()).toEqual([BOB])
})

it('lists the last 20 refused senders once each, until they are trusted', async () => {
  const access = await open()
  for (let number = 0; number < 20; number++) await access.noteRefused(`${number}@im.wechat`)
  expect([await access.noteRefused(ANN), await access.noteRefused(BOB), await access.noteRefused(ANN)]).toEqual([
    true,
    true,
    false,
  ])
  const ids = access.refused.map(({ id }) => id)
  expect([ids.length, ids[0], ...ids.slice(-2)]).toEqual([20, '2@im.wechat', BOB, ANN])
  await access.setTrust(ANN, true)
  expect(access.refused.at(-1)?.id).toBe(BOB)
})

it('mends the letter case of a known id only', async () => {
  const access = await open([ANN, ANN.toLowerCase()])
  await access.noteRefused(BOB)
  const typed = [BOB.toUpperCase(), OWNER.toLowerCase(), ANN.toLowerCase(), 'New@im.wechat']
  expect(typed.map((id) => access.spellingOf(id))).toEqual([BOB, OWNER, ANN.toLowerCase(), 'New@im.wechat'])
})

it('does not take a damaged file for an empty one, which would admit the distrusted', async () => {
  writeFileSync(join(folder, 'access.json'), '{"trust":')
  await expect(open([ANN])).rejects.toMatchObject({ code: 'DAMAGED_FILE' })
})
