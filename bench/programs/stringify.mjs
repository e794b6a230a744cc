// The lines of `chats query`, from a bare loop that checks nothing and writes in large pieces.
import { once } from 'node:events'

const [prompt, count] = process.argv.slice(2)
const words = prompt.split(' ')
let text = ''
for (let sequence = 0; sequence < Number(count); sequence++) {
  const data =
    sequence === 0
      ? { type: 'chat_request', sequence, content: prompt }
      : { type: 'chat_response', sequence, content: words[(sequence - 1) % words.length] }
  text += `${JSON.stringify({ format: 'conversation.event', version: 0, data })}\n`
  if (text.length < 65_536) continue
  if (!process.stdout.write(text)) await once(process.stdout, 'drain')
  text = ''
}
process.stdout.write(text)
