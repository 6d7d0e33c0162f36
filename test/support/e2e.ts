// The rig for vitest: whatever a test starts here is checked and removed when that test ends.
import { AsyncLocalStorage } from 'node:async_hooks'
import { aroundEach, type TestContext } from 'vitest'
import { remove, tempDir } from './home.ts'
import { createRig, type RigOptions } from './rig.ts'

export { bash, call, gate, hang, hangMidStream, httpError } from './model.ts'
export type { Rig } from './rig.ts'

// vitest's own idea of the current test is wrong while tests run concurrently.
const running = new AsyncLocalStorage<TestContext>()
aroundEach((runTest, context) => running.run(context, runTest))

function currentTest() {
  const context = running.getStore()
  if (!context) throw new Error('Call this inside a test or its beforeEach')
  return context
}

/** Fails the test if a DSH crashes, and prints the rig's report on any failure. */
export async function startRig(options: RigOptions = {}) {
  const test = currentTest()
  const rig = await createRig(options)
  test.onTestFinished(async ({ task }) => {
    let failed = true
    try {
      await rig.stopAll()
      rig.assertHealthy()
      failed = task.result?.state === 'fail'
    } finally {
      if (failed) console.error(`${task.name}\n${rig.report()}`)
      await rig.close()
    }
  })
  if (options.boot ?? true) await rig.start()
  return rig
}

/** An empty temporary folder. */
export function scratch() {
  const dir = tempDir()
  currentTest().onTestFinished(() => remove(dir))
  return dir
}
