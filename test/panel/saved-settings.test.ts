import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { SavedSettings } from '../../lib/app/saved-settings.ts'
import { scratch } from '../support/e2e.ts'

/** What the panel's values come to at a start with this config file. */
async function startWith(folder: string, config: object) {
  const saved = new SavedSettings(folder, config)
  await saved.load()
  await saved.takeChanged(async () => true)
  return saved.values
}

test('a value from the panel stands until the same key changes in the config file, and does not come back', async () => {
  const folder = scratch()
  await new SavedSettings(folder, { sendBudget: 5 }).save({ sendBudget: 7, language: 'en' })
  expect(await startWith(folder, { SendBudget: '５', bubbleChars: 300 })).toEqual({ sendBudget: 7, language: 'en' })
  expect(await startWith(folder, { sendBudget: 6 })).toEqual({ language: 'en' })
  expect(await startWith(folder, { sendBudget: 5 })).toEqual({ language: 'en' })
})

test('a model in the config file displaces the provider that was saved with another', async () => {
  const folder = scratch()
  await new SavedSettings(folder, {}).save({ provider: 'acme', model: 'one' })
  expect(await startWith(folder, { model: 'two' })).toEqual({})
})

test('a damaged file is named and left untouched', async () => {
  const path = join(scratch(), 'settings.json')
  writeFileSync(path, '{"values":')
  await expect(new SavedSettings(join(path, '..'), {}).save({ language: 'en' })).rejects.toMatchObject({ path })
  expect(readFileSync(path, 'utf8')).toBe('{"values":')
})
