import { hash } from 'node:crypto'
import { describe, expect, test } from 'vitest'
import { readMessage } from '../../lib/protocol/inbound.ts'
import { selectPartial } from '../../lib/protocol/quote.ts'
import { started } from './harness.ts'

const read = (fields: object) => readMessage({ from_user_id: 'a@im.wechat', message_type: 1, ...fields })!
const text = (words: string) => ({ type: 1, text_item: { text: words } })

describe('a message', () => {
  test.for([null, 7, 'text', [], {}, { from_user_id: '' }, { from_user_id: 7 }])('%j has no sender', (raw) => {
    expect(readMessage(raw)).toBeUndefined()
  })

  test('is direct only from a person and outside a group', () => {
    const kinds = [{ group_id: '' }, { group_id: 'room' }, { group_id: 7 }, { message_type: 2 }, { message_type: 3 }]
    expect(kinds.map((fields) => read(fields).direct)).toEqual([true, false, false, false, false])
  })

  test.for([undefined, null, 0])("with the type %s is direct, unless it is a bot's echo", (message_type) => {
    const addresses = [{}, { to_user_id: 'b@im.bot' }, { from_user_id: 'b@im.bot' }, { to_user_id: 'a@im.wechat' }]
    expect(addresses.map((fields) => read({ message_type, ...fields }).direct)).toEqual([true, true, false, false])
  })

  test('keeps its fingerprint under a new id and stamp, and gets another when it is said again', () => {
    const said = (client_id: string, n: number, words = '好') =>
      read({ client_id, message_id: n, seq: n, create_time_ms: n, item_list: [{ ...text(words), msg_id: `v1:${n}` }] })
    const { fingerprint, legacyFingerprint } = said('client-0001', 1)
    expect(said('client-0001', 2).fingerprint).toBe(fingerprint)
    expect(said('client-0002', 2).fingerprint).not.toBe(fingerprint)
    expect(said('client-0001', 2, '不').fingerprint).not.toBe(fingerprint)
    expect(said('ios', 2).fingerprint).not.toBe(said('ios', 1).fingerprint)
    const stored = hash('sha256', '["a@im.wechat","client-0001",1,[["v1:1","好"]]]', 'base64url').slice(0, 16)
    expect(legacyFingerprint).toBe(stored)
  })

  test('joins texts and transcripts, and a malformed or unknown item costs only itself', () => {
    const voice = (words?: string) => ({ type: 3, voice_item: { text: words } })
    const item_list = [text('one'), null, { type: 8 }, voice('two'), { type: 1, text_item: 7 }, voice(' '), voice()]
    expect(read({ item_list, create_time_ms: 'soon' })).toMatchObject({
      text: 'one\ntwo',
      spoken: true,
      attachments: [{ kind: 'voice' }, { kind: 'voice' }],
      recordings: [{ kind: 'voice' }],
      unknownTypes: [8],
    })
  })

  test('a file without a reference keeps its name and size', () => {
    const item_list = [{ type: 4, file_item: { file_name: '报告.zip', len: '132800970', md5: '' } }]
    expect(read({ item_list }).attachments).toEqual([{ kind: 'file', name: '报告.zip', size: 132_800_970 }])
  })

  test("an image's own key wins over that of its media", () => {
    const image_item = { aeskey: 'ab'.repeat(16), media: { encrypt_query_param: 'p', aes_key: 'other' } }
    expect(read({ item_list: [{ type: 2, image_item }] }).attachments[0].source?.key).toBe(btoa(image_item.aeskey))
  })

  test.for([
    [{ message_id: '../x' }, { message_id: '../y' }],
    [{ message_id: '0', client_id: 'one' }, { client_id: 'two' }],
    [{ seq: 1 }, { seq: 2 }],
    [{ item_list: [text('yes')], create_time_ms: 1 }, { create_time_ms: 2 }],
    [{ item_list: [text('yes')], create_time_ms: 1 }, { item_list: [text('no')] }],
  ])('%j gets a stand-in id, which %j changes', ([fields, change]) => {
    const { id } = read(fields)
    expect(id).toMatch(/^h[\da-f]{24}$/)
    expect(read({ ...fields, context_token: 'another' }).id).toBe(id)
    expect(read({ ...fields, ...change }).id).not.toBe(id)
    expect(read({ ...fields, from_user_id: 'b@im.wechat' }).id).not.toBe(id)
  })
})

describe('a quote', () => {
  test('comes through in every shape, on a voice item too', async () => {
    const { phone, arrival, send } = await started()
    const picture = phone.sendImage('pixels')
    await send('甲说：好。乙说：好😀。')
    const [{ messageId: id, text: whole }] = phone.bubbles
    const quoteOf = async (sent: string) => (await arrival(sent)).quote

    expect(await quoteOf(phone.say('?', { quote: id }))).toEqual({ messageId: id, attachments: [] })
    const spoken = phone.sendVoice({ transcript: '?' }, { quote: { id, shape: 'msg_id' } })
    expect(await quoteOf(spoken)).toEqual({ messageId: id, attachments: [] })
    expect(await quoteOf(phone.say('?', { quote: { id, shape: 'inline' } }))).toMatchObject({ text: whole })
    expect(await quoteOf(phone.say('?', { quote: { id: picture, shape: 'inline' } }))).toMatchObject({
      attachments: (await arrival(picture)).attachments,
    })
    const partly = await quoteOf(phone.say('?', { quote: { id, part: '好😀' } }))
    expect(selectPartial(whole!, partly!.partial!)).toBe('好😀')
  })

  test('that holds nothing is none', () => {
    expect(read({ item_list: [{ ...text('hi'), ref_msg: { svr_id: '0' } }] }).quote).toBeUndefined()
  })

  test.for([
    [{ endIndex: 1, md5: hash('md5', 'a2.') }, 'a2.'],
    [{ endIndex: 1, md5: hash('md5', 'a2. a3.').toUpperCase() }, 'a2. a3.'],
    [{ endIndex: 0 }, 'a2.'],
    [{ endIndex: 1, md5: hash('md5', 'neither') }, 'a1. a2. a3.'],
    [{ endIndex: 2 ** 50 }, 'a1. a2. a3.'],
    [{ endIndex: 2 ** 50, end: '' }, 'a1. a2. a3.'],
  ] as const)('with the selection %j is "%s"', ([partial, selected]) => {
    expect(selectPartial('a1. a2. a3.', { start: 'a', startIndex: 1, end: '.', ...partial })).toBe(selected)
  })
})
