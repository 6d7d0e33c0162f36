import { defineConfig } from 'vitest/config'

/** A project inherits none of this from the root, not even `maxConcurrency`. */
const IN_DSH = {
  globalSetup: 'test/support/global-setup.ts',
  maxConcurrency: 2,
  testTimeout: 180_000,
  hookTimeout: 60_000,
}

export default defineConfig({
  test: {
    // More than two cores would get by default: an end-to-end test spends much of its time waiting.
    maxWorkers: 3,
    projects: [
      {
        test: {
          name: 'unit',
          include: ['test/**/*.test.ts'],
          exclude: ['test/chaos', 'test/e2e', 'test/host', 'test/windows'],
          testTimeout: 60_000,
        },
      },
      { test: { ...IN_DSH, name: 'e2e', include: ['test/e2e/*.test.ts'] } },
      { test: { ...IN_DSH, name: 'chaos', include: ['test/chaos/*.test.ts'] } },
      { test: { ...IN_DSH, name: 'windows', include: process.platform === 'win32' ? ['test/windows/*.test.ts'] : [] } },
      {
        // Last and two at a time: loading DSH's page takes seconds of processor time, and many times that beside booting DSHs.
        test: {
          ...IN_DSH,
          name: 'browser',
          include: ['test/e2e/browser/*.test.ts'],
          maxWorkers: 2,
          sequence: { groupOrder: 1 },
        },
      },
    ],
  },
})
