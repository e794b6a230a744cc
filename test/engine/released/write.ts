// Writes a store of the present format, and prints what a later release must find in it.
// Usage: tsx test/engine/released/write.ts FILE_OR_URL > answers.json
import { Readable } from 'node:stream'
import { openApp } from 'waybill'
import { imported, library, now, operations } from './library.ts'

const host = await openApp(library, { store: process.argv[2], now })
await host.call('import', { collection: 'books' }, undefined, { source: Readable.from([Buffer.from(imported)]) })
const answers = []
for (const operation of operations) answers.push(await host.apply(operation))
const { token } = (await host.call('token.create', { person: 'ann' })).data
const [records, log] = [(await host.call('book.list')).data, (await host.call('log')).data]
console.log(JSON.stringify({ answers, token, records, log }))
await host.close()
