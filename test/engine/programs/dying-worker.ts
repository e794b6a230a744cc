import { writeSync } from 'node:fs'
import { openApp } from 'waybill'
import { mailer } from './mailer.ts'

const app = mailer(({ id }) => {
  writeSync(1, id)
  process.kill(process.pid, 'SIGKILL')
})
await (await openApp(app, { store: process.argv[2] })).workEffects()
