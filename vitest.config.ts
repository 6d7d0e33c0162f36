import { defineConfig } from 'vitest/config'

export default defineConfig({
  test: {
    // More than two cores would get by default: an end-to-end test spends most of its time waiting.
    maxWorkers: 3,
    maxConcurrency: 2,
    projects: [
      {
        test: { name: 'unit', include: ['test/**/*.test.ts'], exclude: ['test/e2e', 'test/host'], testTimeout: 30_000 },
      },
      {
        test: {
          name: 'e2e',
          include: ['test/e2e/**/*.test.ts'],
          globalSetup: 'test/support/global-setup.ts',
          testTimeout: 120_000,
          hookTimeout: 30_000,
        },
      },
    ],
  },
})
