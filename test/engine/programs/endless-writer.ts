import { writeSync } from 'node:fs'
import { openApp } from 'waybill'
import { addition, counter } from './counter.ts'

// Adds for ever, four at a time, from the number given. It prints each number before sending it, and once answered.
const host = await openApp(counter, { store: process.argv[2] })
let next = Number(process.argv[3])
for (const _ of [1, 2, 3, 4]) {
  void (async () => {
    for (;;) {
      const n = next++
      writeSync(1, `sent ${n}\n`)
      if ((await host.apply(addition(n))).ok) writeSync(1, `acknowledged ${n}\n`)
    }
  })()
}
