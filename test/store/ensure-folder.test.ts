import { statSync, writeFileSync } from 'node:fs'
import { mkdir } from 'node:fs/promises'
import { join, parse } from 'node:path'
import { expect, it, vi } from 'vitest'
import { ensureFolder } from '../../lib/store/ensure-folder.ts'
import { tempFolder } from '../support/in-process.ts'

vi.mock('node:fs/promises', async (original) => {
  const real = await original()
  return { ...real, mkdir: vi.fn(real.mkdir) }
})
const refuseOnce = () => vi.mocked(mkdir).mockRejectedValueOnce(Object.assign(new Error('refused'), { code: 'EPERM' }))

it('makes a folder with its parents, and accepts one that exists', async () => {
  const folder = join(tempFolder(), '我的 项目', 'inner')
  await ensureFolder(folder, 0o700)
  await ensureFolder(folder)
  expect(statSync(folder).isDirectory()).toBe(true)
  if (process.platform !== 'win32') expect(statSync(folder).mode & 0o777).toBe(0o700)
})

it('accepts a root, which Windows refuses to make', async () => {
  refuseOnce()
  await expect(ensureFolder(parse(tempFolder()).root)).resolves.toBeUndefined()
})

it('fails for a file, and for a missing folder that may not be made', async () => {
  const folder = tempFolder()
  writeFileSync(join(folder, 'file'), '')
  await expect(ensureFolder(join(folder, 'file'))).rejects.toMatchObject({ code: 'EEXIST' })
  refuseOnce()
  await expect(ensureFolder(join(folder, 'missing'))).rejects.toMatchObject({ code: 'EPERM' })
})
