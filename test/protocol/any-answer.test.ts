// Whatever JSON the server sends is handled or refused, and is never fatal.
import { writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { readMessage } from '../../lib/protocol/inbound.ts'
import { startLogin } from '../../lib/protocol/login.ts'
import { MediaError } from '../../lib/protocol/media-error.ts'
import { selectPartial } from '../../lib/protocol/quote.ts'
import { connect, fakeWeChat, never, tempFolder } from './harness.ts'

const seed = 20_270_102
const junk = fc.oneof(fc.jsonValue({ maxDepth: 1 }), fc.constantFrom('', '0', -14, 1e300, '\ud800', '../x', '\n'))

/** Usually the expected shape, so that the junk lands deep inside it. */
const or = (good: fc.Arbitrary<unknown>) => fc.oneof({ weight: 4, arbitrary: good }, junk)
const shape = (fields: Record<string, fc.Arbitrary<unknown>>) => or(fc.record(fields, { requiredKeys: [] }))
const word = or(fc.string())
const small = or(fc.nat(6))

const media = shape({ encrypt_query_param: word, aes_key: word, full_url: junk })
const payload = shape({ media, text: word, aeskey: word, file_name: word, len: small, md5: word, video_md5: word })
const payloads = ['text', 'image', 'voice', 'file', 'video'].map((kind) => [`${kind}_item`, payload])
const content = { type: small, msg_id: word, ...Object.fromEntries(payloads) }
const partial_text = shape({ start: word, end: word, startindex: small, endindex: small, quotemd5: word })
const ref_msg = shape({ svr_id: word, title: word, message_item: shape(content), partial_text })
const message = or(
  fc.record({
    from_user_id: word,
    message_id: word,
    client_id: word,
    seq: small,
    group_id: junk,
    message_type: small,
    create_time_ms: small,
    context_token: word,
    item_list: or(fc.array(shape({ ...content, ref_msg }), { maxLength: 3 })),
  }),
)
const answer = (fields: Record<string, fc.Arbitrary<unknown>>) =>
  fc.oneof(shape(fields), shape({ ...fields, ret: or(fc.constant(0)), errcode: junk, errmsg: word }))

test('any message is read, and reads the same from the journal', async () => {
  const property = fc.property(message, (raw: any) => {
    const inbound = readMessage(raw)
    expect(inbound !== undefined).toBe(typeof raw?.from_user_id === 'string' && raw.from_user_id !== '')
    if (!inbound) return
    expect(inbound.id).toMatch(/^\w{1,25}$/)
    expect(JSON.stringify(readMessage(JSON.parse(JSON.stringify(raw))))).toBe(JSON.stringify(inbound))
    if (inbound.quote?.partial) expect(inbound.text).toContain(selectPartial(inbound.text, inbound.quote.partial))
  })
  await fc.assert(property, { seed, numRuns: 1000 })
})

test('polling outlives any answers', async () => {
  const wechat = await fakeWeChat()
  const updates = answer({ msgs: or(fc.array(message, { maxLength: 2 })), longpolling_timeout_ms: small })
  const answers = await fc.sample(updates, { seed, numRuns: 150 })
  wechat.intercept('getupdates', () => (answers.length > 0 ? { json: answers.pop() } : undefined))
  const timings = { idlePoll: 0, longestRetry: 1, longestProbe: 1 }
  const { connection, arrival, batches } = connect(wechat, { timings })
  connection.start()
  expect((await arrival(wechat.phone.say('still there?'))).text).toBe('still there?')
  expect(batches.length).toBeGreaterThan(10)
  expect(batches.flatMap((batch) => batch.messages).every(({ writtenAt }) => writtenAt <= Date.now())).toBe(true)
})

test('a send has an outcome, with a code fit for the log', async () => {
  const wechat = await fakeWeChat()
  const { send } = connect(wechat)
  const property = fc.property(answer({ message_id: word }), async (json: any) => {
    const remove = wechat.intercept('sendmessage', () => ({ json }))
    const result = await send('hello')
    remove()
    if (result.outcome === 'accepted') expect(result.messageId).toBe(String(json.message_id))
    if ('code' in result) expect(result.code).toMatch(/^(BAD_RESPONSE|RET_.{1,80})$/)
  })
  await fc.assert(property, { seed, numRuns: 150 })
})

test('a transfer with any reference or address ends in a MediaError', async () => {
  const wechat = await fakeWeChat()
  const { connection, downloadTo } = connect(wechat)
  const path = join(await tempFolder(), 'file')
  const attachments = (await fc.sample(message, { seed, numRuns: 800 })).flatMap(
    (raw) => readMessage(raw)?.attachments ?? [],
  )
  expect(attachments.filter(({ source }) => source).length).toBeGreaterThan(10)
  for (const attachment of attachments) {
    await expect(downloadTo({ path, maxBytes: 99 }, attachment)).rejects.toBeInstanceOf(MediaError)
  }
  await writeFile(path, 'content')
  for (const json of await fc.sample(answer({ upload_param: word, upload_full_url: junk }), { seed, numRuns: 40 })) {
    wechat.intercept('getuploadurl', () => ({ json }))
    await expect(connection.upload({ path, name: 'a', to: 'a' }, never)).rejects.toBeInstanceOf(MediaError)
  }
})

test('a login outlives any status that does not end it', async () => {
  const wechat = await fakeWeChat()
  const status = or(fc.constantFrom('wait', 'scaned'))
  const answers = await fc.sample(answer({ status, bot_token: word, baseurl: word }), { seed, numRuns: 100 })
  wechat.intercept('get_qrcode_status', () => (answers.length > 0 ? { json: answers.pop() } : undefined))
  const login = startLogin({ baseUrl: wechat.baseUrl, knownTokens: [], onChange() {}, timings: { loginPause: 0 } })
  const account = await wechat.scanner.confirm()
  expect(await login.result).toMatchObject({ account })
})
