import { expect, test } from 'vitest'
import { bundle, root, run } from '../support/process.ts'

const waybill = await bundle('src/tool/main.ts')

// The lock of `tasks` holds every built-in format too, so this guards Waybill's own output.
test.each(['tasks', 'chats'])('the %s example keeps what its committed lock promises', async (name) => {
  const { stdout } = await run(waybill, ['check', `examples/${name}/app.ts`, '--json'], { cwd: root })
  expect(JSON.parse(stdout).data).toMatchObject({ passed: true, changes: [] })
})
