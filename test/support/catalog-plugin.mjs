// Lets a test call the catalog inside the real DSH, and see or break DSH's reading of session logs.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { Catalog } from '../../lib/dsh/catalog.ts'

export const inject = ['agents', 'connection', 'sessionPersistence']

export function apply(ctx) {
  const pathOf = ctx.get('dshHomePath')
  mkdirSync(pathOf('catalog'), { recursive: true })
  const catalog = new Catalog(ctx, pathOf('catalog'))

  // A file `busy` in the DSH home says how many more reads of a log fail.
  const store = Object.getPrototypeOf(ctx.sessionPersistence)
  const { readStableFile } = store
  const logsRead = []
  store.readStableFile = async function (path, signal) {
    const failures = existsSync(pathOf('busy')) ? Number(readFileSync(pathOf('busy'), 'utf8')) : 0
    if (failures > 0) {
      writeFileSync(pathOf('busy'), String(failures - 1))
      throw Object.assign(new Error(`EBUSY: resource busy or locked, open '${path}'`), { code: 'EBUSY' })
    }
    logsRead.push(path)
    return readStableFile.call(this, path, signal)
  }

  // The scripted model does not count tokens.
  ctx.on('llm/stream', async function* (_request, next) {
    for await (const chunk of next()) {
      if (chunk.type === 'finish') yield { type: 'usage', usage: { inputTokens: 25_000, outputTokens: 5 } }
      yield chunk
    }
  })

  async function answer(method, args) {
    if (method === 'sessions') return catalog.sessions((id) => !args.includes(id))
    if (method !== 'logsReadForList') return catalog[method](...args)
    logsRead.length = 0
    await catalog.sessions(() => true)
    return logsRead
  }
  const handle = async (method, { args }) => {
    const value = await answer(method, args).catch(({ code, message }) => ({ failed: code ?? message }))
    return { ok: true, value: value ?? null }
  }
  ctx.connection.rpc.handle('/catalog', handle, { authority: 'loopback' })
}
