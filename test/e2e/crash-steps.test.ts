import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, it } from 'vitest'
import { afterState, atEvent, beforeState, crashAt } from '../support/tripwire.ts'
import { effectsOf, settle, startCrashRig } from '../support/crash-rig.ts'
import { bash } from '../support/e2e.ts'

describe.concurrent('kill -9 before the model has seen a message', () => {
  it('loses nothing and runs it once, wherever the crash falls and however often', async () => {
    const rig = await startCrashRig()
    const cursor = join(rig.dataDir, 'cursor.txt')
    const id = rig.phone.say('first')

    await crashAt(rig, { at: beforeState('received'), tear: 0.2 })
    expect([rig.states(id), existsSync(cursor)]).toEqual([[], false])
    // Between the journal and the cursor, so the server hands the message out again.
    await crashAt(rig, { at: afterState('received') })
    expect([rig.states(id)[0], existsSync(cursor)]).toEqual(['received', false])
    await crashAt(rig, { at: afterState('delivered') })
    await crashAt(rig, { at: atEvent('turn/start'), flush: true })
    expect(rig.model.requests).toEqual([])

    await rig.start()
    expect(await settle(rig)).toEqual(['echo: first'])
    expect(rig.model.requests.map(({ prompts }) => prompts)).toEqual([['first']])
    const attempts = rig.journal().filter((line) => line.id === id && line.state === 'delivered')
    expect(attempts.length).toBeGreaterThan(2)
    expect(new Set(attempts.map(({ dshId }) => dshId)).size).toBe(1)
    expect(readFileSync(cursor, 'utf8')).toContain(rig.wechat.account.botId)
  })

  it('downloads an attachment again, and keeps it with its caption', async () => {
    const rig = await startCrashRig()
    rig.phone.sendFile('报告.txt', 'the figures')
    rig.phone.say('sum it up')
    await crashAt(rig, { at: '^response download' })
    await crashAt(rig, { at: afterState('delivered') })
    await rig.start()

    expect(await settle(rig)).toHaveLength(1)
    const path = join(rig.workspace, 'attachments', '报告.txt')
    expect(rig.model.prompts).toEqual([expect.stringContaining(`${path}]\nsum it up`)])
    expect(readFileSync(path, 'utf8')).toBe('the figures')
  })
})

describe.concurrent('kill -9 after the turn', () => {
  it('sends the answer of a finished turn once, and asks the model nothing more', async () => {
    const rig = await startCrashRig()
    rig.model.on('work', bash('echo once >> effects.txt'), 'All done.')
    const id = rig.phone.say('work')

    await crashAt(rig, { at: beforeState('replied'), flush: true })
    expect(rig.states(id).at(-1)).toBe('running')
    // Between the reply and its send; then before WeChat has it; then before its answer is known.
    await crashAt(rig, { at: afterState('replied') })
    await crashAt(rig, { at: '^request sendmessage' })
    expect(rig.phone.texts).toEqual([])
    await crashAt(rig, { at: '^response sendmessage' })
    await rig.start()

    expect(await settle(rig)).toEqual(['All done.'])
    expect(rig.states(id)).toEqual(['received', 'queued', 'delivered', 'running', 'replied'])
    expect(rig.model.requests.filter(({ prompt }) => prompt !== 'work')).toEqual([])
    expect([rig.model.requests.length, effectsOf(rig)]).toEqual([2, ['once']])
    const [first, second] = rig.wechat.requestsTo('sendmessage').map(({ body }) => body.msg.client_id)
    expect(second).toBe(first)
  })

  it('goes on in the middle of a long reply, with every word once and in order', async () => {
    const rig = await startCrashRig({ config: { bubbleChars: 200 } })
    const paragraphs = Array.from({ length: 6 }, (_, n) => `第${n}段：${'字'.repeat(150)}`)
    rig.model.on('essay', paragraphs.join('\n\n'))
    rig.phone.say('essay')

    await crashAt(rig, { at: '^response sendmessage .*第2段' })
    await crashAt(rig, { at: '^write .*"type":"bubble".*第4段', tear: 0.9 })
    expect(rig.phone.texts).toEqual(paragraphs.slice(0, 4))
    await rig.start()

    expect(await settle(rig)).toEqual(paragraphs)
    expect(rig.model.requests).toHaveLength(1)
  })
})
