import { execFileSync } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { encode, getWavFileInfo } from 'silk-wasm'
import { describe, expect, it } from 'vitest'
import { gate, startRig } from '../support/e2e.ts'
import { askedFor, PATIENT, pathsIn } from '../support/media.ts'

const text = (words: string) => ({ type: 1, text_item: { text: words } })

describe.concurrent('a server that strays from the usual', () => {
  it('runs no repeat, by a new stamp or after a rejected cursor, and loses no odd message', async () => {
    const rig = await startRig()
    const { phone, wechat } = rig
    const first = phone.say('再来一杯')
    await askedFor(rig, first)
    wechat.repeat(first, { id: 'new', newStamp: true })
    await askedFor(rig, phone.say('再来一杯'))
    await askedFor(rig, phone.sendRaw({ message_type: undefined, item_list: [text('no type')] }))

    const rejected = new Set<string>()
    wechat.intercept('getupdates', ({ body: { get_updates_buf: cursor } }) => {
      if (rejected.size === 0) rejected.add(cursor)
      return rejected.has(cursor) ? { json: { ret: -1, errmsg: 'invalid get_updates_buf' } } : undefined
    })
    await askedFor(rig, phone.say('before the reset'))
    await rig.until(() => rejected.size > 0)
    await askedFor(rig, phone.sendRaw({ item_list: [{ type: 47 }, text('what is this?')] }))
    await rig.until(() => rig.log().includes('cursor-reset'))
    await askedFor(rig, phone.say('after the reset'))

    const said = ['再来一杯', '再来一杯', 'no type', 'before the reset', 'what is this?', 'after the reset']
    expect(rig.model.prompts).toEqual(said.map((words) => expect.stringContaining(words)))
    expect(rig.model.prompts[4]).toContain('1 item(s) of a kind that cannot be read')
  })

  it('gives the agent a redirected video and the audio of speech, and git neither', async () => {
    const rig = await startRig({ config: PATIENT })
    const { phone, wechat } = rig
    const git = (...words: string[]) => execFileSync('git', words, { cwd: rig.workspace, stdio: 'pipe' }).toString()
    rig.model.on(/./, 'Seen.')
    wechat.intercept('download', ({ query }) =>
      query.hop ? undefined : { status: 302, headers: { location: `?${new URLSearchParams({ ...query, hop: '1' })}` } },
    )
    phone.sendVideo('frames', { fault: 'wrong-md5' })
    const [video] = pathsIn((await askedFor(rig, phone.say('watch'))).prompt)
    expect(readFileSync(video, 'utf8')).toBe('frames')

    const tone = Int16Array.from({ length: 24_000 }, (_, i) => 8000 * Math.sin(i / 9))
    const audio = (await encode(tone, 24_000)).data
    const { prompt } = await askedFor(rig, phone.sendVoice({ transcript: '明天几点开会', audio }))
    const [, path] = /The audio is at (.*)\]\n明天几点开会/.exec(prompt)!
    expect(getWavFileInfo(readFileSync(path)).fmt).toMatchObject({ sampleRate: 24_000 })

    for (const trouble of [{ hold: gate() }, { fault: 'missing' as const }]) {
      const without = await askedFor(rig, phone.sendVoice({ transcript: '几点', audio }, trouble))
      expect(without.prompt).toContain('may be misheard]\n几点')
    }
    expect(phone.texts).toEqual(Array(4).fill('Seen.'))
    git('init')
    expect(git('status', '--short')).not.toContain('attachments')
  })
})
