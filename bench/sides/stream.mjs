import assert from 'node:assert/strict'
import { closeSync, createReadStream, openSync } from 'node:fs'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { Programs, pathOf } from '../harness/programs.mjs'
import { timed } from '../harness/timing.mjs'

const prompt = 'Where is the pallet now'
const words = prompt.split(' ')

/** A whole process that streams records to a file. Its warm-up streams few, to show how its memory grows. */
export function open({ bare, size, ...place }) {
  const programs = new Programs(place)
  const file = join(place.folder, 'events.jsonl')
  const argsFor = (count) =>
    bare
      ? [pathOf('bench/programs/stringify.mjs'), prompt, count]
      : [pathOf('examples/dist/chats.mjs'), 'query', prompt, '--events', count, '-F', 'json']
  let forFew

  async function stream({ warmUp }) {
    const count = warmUp ? size.small : size.large
    const output = openSync(file, 'w')
    const stdio = ['ignore', output, 'inherit']
    const sample = await timed(count, () => programs.run(argsFor(String(count)), { stdio }))
    closeSync(output)
    forFew ??= programs.megabytes
    return sample
  }

  async function check() {
    let sequence = 0
    for await (const line of createInterface(createReadStream(file))) {
      const [type, content] =
        sequence === 0 ? ['chat_request', prompt] : ['chat_response', words[(sequence - 1) % words.length]]
      const data = `{"type":"${type}","sequence":${sequence++},"content":"${content}"}`
      assert.equal(line, `{"format":"conversation.event","version":0,"data":${data}}`)
    }
    assert.equal(sequence, size.large)
  }

  const remarks = () => ({ note: `${Math.round(forFew)} MB for ${size.small.toLocaleString('en')}` })
  return { measures: { stream }, check, remarks, programs }
}
