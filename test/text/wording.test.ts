import { describe, expect, it } from 'vitest'
import { agentInput, CARRY_ON } from '../../lib/dsh/agent-input.ts'
import { briefing } from '../../lib/dsh/briefing.ts'
import { COMMANDS } from '../../lib/commands/table.ts'
import { noticeFor } from '../../lib/replies/notices.ts'
import { readConfig } from '../../lib/config.ts'
import { WORDING } from '../../lib/text/wording/index.ts'

const { config } = readConfig({}, '/data')

/** Every text of a wording, and the source of every function that makes one. */
const textsOf = (node): string[] => (typeof node === 'object' ? Object.values(node).flatMap(textsOf) : [String(node)])

describe.each(Object.entries(WORDING))('the wording in %s', (_, wording) => {
  const failures = [...Object.keys(wording.notice.advice), 'HTTP_402', 'NEVER_SEEN'].map((code) => ({
    state: 'failed',
    stage: 'turn',
    error: { code, message: 'why' },
  }))
  const endings: any[] = [...failures, ...['deliver', 'turn', 'turn-max'].map((stage) => ({ state: 'timeout', stage }))]

  it('names only commands that exist', () => {
    const named = textsOf(wording).flatMap((text) => text.match(/(?<=[\s"`，。；：]\/)[a-z]+\b(?!\/)/g) ?? [])
    const known = ['compact', 'goal', 'plan', ...COMMANDS.map(({ name }) => name)]
    expect(named).toContain('retry')
    expect(named.filter((name) => !known.includes(name))).toEqual([])
  })

  it('names the message in each notice, which stays short', () => {
    for (const ending of endings) {
      const notice = noticeFor(
        [{ arrival: { text: `Buy milk ${'x'.repeat(500)}`, at: '2026-01-01' } } as any],
        ending,
        config,
        wording,
      )
      expect(notice).toContain('Buy milk')
      expect(notice.length).toBeLessThan(200)
    }
  })

  it('never advises /retry for a turn that no message began', () => {
    const turn: any = { arrival: { kind: 'turn', origin: 'job', text: '', at: '2026-01-01' } }
    // Only a message is moved on to another conversation when its own is lost.
    const ofTurns = endings.filter(({ error }) => !/^SESSION_(MISSING|ARCHIVED|UNREADABLE)/.test(error?.code))
    for (const ending of ofTurns) expect(noticeFor([turn], ending, config, wording)).not.toContain('/retry')
  })
})

it('has no Chinese in the English wording', () => {
  expect(textsOf(WORDING.en).filter((text) => /\p{Script=Han}/u.test(text))).toEqual([])
})

it('adds nothing to a message that another plugin could take for consent', () => {
  const files: any[] = [
    { kind: 'image', name: 'a.png', size: 1, ref: '#1', path: '/a.png', mediaType: 'image/png' },
    { kind: 'voice', path: '/a.silk', undecoded: true },
    { kind: 'file' },
  ]
  const materials = [
    { text: 'one', spoken: true, files, quote: { text: 'earlier', files } },
    { text: 'two', quote: {} },
  ]
  for (const text of [agentInput(materials).text, CARRY_ON, briefing('Be brief.')]) {
    expect(text).toMatch(/\w/)
    expect(text).not.toMatch(/confirm|确认/i)
  }
})
