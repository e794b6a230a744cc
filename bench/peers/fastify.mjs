// The hand-written SQLite store behind Fastify, with response schemas for its fast serializer and no logger.
import Fastify from 'fastify'
import * as z from 'zod'
import { open } from '../stores/sqlite.mjs'
import { noteSchema } from '../work/notes.mjs'

const store = open({ folder: '.' })
const schemaOf = (schema) => ({ schema: { response: { 200: z.toJSONSchema(schema, { target: 'draft-7' }) } } })
const record = noteSchema.extend({ id: z.string(), revision: z.number() })
const answer = z.object({ ok: z.boolean(), id: z.string(), revision: z.number() })
const page = z.object({ items: z.array(record), next: z.string().optional() })

const server = Fastify()
server.post('/operations', schemaOf(answer), ({ body }, reply) => {
  const answer = store.apply(body)
  reply.code(answer.ok ? 200 : 409).send(answer)
})
server.get('/collections/notes/:id', schemaOf(record), ({ params }, reply) => {
  const record = store.show(params.id)
  reply.code(record ? 200 : 404).send(record)
})
server.get('/collections/notes', schemaOf(page), ({ query }, reply) => {
  const items = store.page(query.cursor ?? '', 51)
  reply.send({ items: items.slice(0, 50), next: items[50] && items[49].id })
})

console.error(`Listening on ${await server.listen({ host: '127.0.0.1', port: 0 })}`)
process.on('SIGTERM', () => server.close())
