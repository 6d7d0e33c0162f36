import { expect, it } from 'vitest'
import { nameIn, Names } from '../../lib/people/names.ts'

it.each([' Ann  Lee\r\n', '\uFEFFＡｎｎ　Ｌｅｅ', 'Ann\u202e Lee'])('cleans the name %j', (typed) =>
  expect(nameIn(typed)).toBe('Ann Lee'),
)

it.each([
  '',
  ' ',
  '１２',
  'ann@im.wechat',
  '妈'.repeat(25),
  '机主',
  '「机 主」',
  'Owner',
  'ＯＷＮＥＲ。',
  'ow\u200dner',
])('takes %j for no name', (typed) => expect(nameIn(typed)).toBeUndefined())

it('finds a person by name or id, and by a number only in the list that was shown', () => {
  const names = new Names({ 'a@im.wechat': 'Ann Lee', 'b@im.wechat': '妈妈' })
  const find = (typed: string) => names.find(typed, ['a@im.wechat', 'b@im.wechat'], ['b@im.wechat'])?.[0]
  expect(['“ann lee”。', '妈妈', 'A@im.wechat', '１', '2', '0', 'Ann'].map(find).join()).toBe('a,b,a,b,,,')
})

it('a name of dots alone gets no number unless it is taken', () => {
  expect(new Names({ 'a@im.wechat': 'Ann' }).unique('。', 'a@im.wechat')).toBe('。')
})
