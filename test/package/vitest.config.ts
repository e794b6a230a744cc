import { fileURLToPath } from 'node:url'
import { defineConfig } from 'vitest/config'

/** These checks install from the npm registry, so `npm test` leaves them to `npm run test:package`. */
export default defineConfig({
  root: fileURLToPath(new URL('../..', import.meta.url)),
  test: { include: ['test/package/*.check.ts'], testTimeout: 300_000, hookTimeout: 300_000 },
})
