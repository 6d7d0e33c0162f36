import { expect, test } from 'vitest'
import { parseGuests, parseOwner } from '../../lib/wechat/logins.ts'

test('a login as earlier releases stored it is the owner’s, with a BOM too', () => {
  const account = { botId: 'b', token: 't', baseUrl: 'https://relay.invalid', userId: 'u' }
  expect(parseOwner(`\uFEFF${JSON.stringify(account)}\r\n`)).toEqual(account)
})

test.for(['{"token":SECRET', '"SECRET"', '{"token":"SECRET"}', '{"botId":"b","token":"SECRET 密"}'])(
  '%s is no login, and no error repeats it',
  (json) => expect([parseOwner(json), parseGuests(`{"guests":[${json}]}`)]).toEqual([undefined, undefined]),
)
