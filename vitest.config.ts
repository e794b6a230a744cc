import { fileURLToPath } from 'node:url'
import { defineConfig } from 'vitest/config'

const entries = fileURLToPath(new URL('src/entries', import.meta.url))

/** Tests import the package by its name and get its source. */
export const alias = [
  { find: /^waybill$/, replacement: `${entries}/index.ts` },
  { find: /^waybill\/(\w+)$/, replacement: `${entries}/$1.ts` },
]

export default defineConfig({
  resolve: { alias },
  test: {
    include: ['test/**/*.test.ts'],
    exclude: ['test/public/**', '**/node_modules/**'],
    globalSetup: ['test/support/postgres-setup.ts'],
    setupFiles: ['test/support/seed.ts'],
    testTimeout: 60_000,
    hookTimeout: 60_000,
  },
})
