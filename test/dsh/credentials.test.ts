import { Context } from '@deepseek-ai/cordis'
import { expect, it, vi } from 'vitest'
import { Credentials } from '../../lib/dsh/credentials.ts'

const login = (token: string) => JSON.stringify({ botId: 'bot', token })

/** A credential store as the pinned DSH has it; `upgrade` adds the records of newer ones. */
function host() {
  const references = new Map()
  const records = new Map()
  const store = {
    resolve: async (name) => (references.has(name) ? { value: references.get(name) } : undefined),
    set: async (name, value) => void references.set(name, value),
    unset: async (name) => void references.delete(name),
  }
  const ctx = new Context()
  ctx.provide('credentials', store)
  const upgrade = () =>
    Object.assign(store, {
      readRecord: async (key) => records.get(key),
      modifyRecord: async (key, change) => void records.set(key, await change(records.get(key))),
      deleteRecord: async (key) => void records.delete(key),
    })
  return { credentials: new Credentials(ctx), store, references, records, upgrade }
}

it('keeps the login in a reference, and in a record from the first login after an upgrade of DSH', async () => {
  const { credentials, references, records, upgrade } = host()
  await credentials.write(login('old'))
  expect([...references]).toEqual([['WECHAT_QUEUE_ACCOUNT', login('old')]])

  upgrade()
  expect(await credentials.read()).toBe(login('old'))
  await credentials.write(login('new'))
  expect([...records]).toEqual([['wechat-queue/account', { kind: 'grant', payload: { botId: 'bot', token: 'new' } }]])
  expect(references.size).toBe(0)
  expect(await credentials.read()).toBe(login('new'))
})

it.each(['before', 'after'])('logs out of a login made %s the upgrade', async (when) => {
  const { credentials, references, records, upgrade } = host()
  if (when === 'after') upgrade()
  await credentials.write(login('token'))
  upgrade()
  await credentials.remove()
  expect([await credentials.read(), references.size, records.size]).toEqual([undefined, 0, 0])
})

it.each(['references', 'records'])('leaves a store of %s alone when nothing changes', async (kind) => {
  const { credentials, store, upgrade } = host()
  if (kind === 'records') upgrade()
  const writers = Object.keys(store).filter((name) => !['resolve', 'readRecord'].includes(name))
  const spies = writers.map((name) => vi.spyOn(store as any, name))
  await credentials.remove()
  await credentials.write(login('same'))
  await credentials.write(login('same'))
  expect(spies.flatMap(({ mock }) => mock.calls)).toHaveLength(1)
})
