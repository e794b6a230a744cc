import { commandLine, defineApp, defineCollection, defineCommand, defineFormat, defineQuery } from 'waybill'
import * as z from 'zod'

const noKinds = { create: false, update: false, upsert: false, delete: false } as const
const validity = z.tuple([z.string(), z.boolean()]).describe('Since when, and whether it holds.')

export const claims = defineCollection({
  name: 'claims',
  subject: 'claim',
  schema: z.object({
    statement: z.string(),
    status: z.enum(['unverified', 'verified', 'in-doubt']),
    evidence: z.array(z.string()),
    validity,
  }),
  indexes: ['status', 'statement'],
  timestamps: true,
  kinds: noKinds,
  formatVersion: 1,
  envelopeKinds: { record: 'claim', page: 'claims' },
})

export const spawns = defineCollection({
  name: 'spawns',
  subject: 'spawn',
  description: 'A request that another agent check a claim.',
  schema: z.object({ claim: z.string(), status: z.enum(['pending', 'resolved']) }),
  references: { claim: 'claims' },
  timestamps: true,
  kinds: noKinds,
  formatVersion: 1,
  envelopeKinds: { record: 'spawn_request', page: 'spawn_requests' },
})

const conclude = defineCommand({
  kind: 'conclude',
  description: 'Record a claim. It is unverified until another agent has checked it.',
  precondition: 'inherent',
  destructive: false,
  input: z.object({
    statement: z.string().trim().min(1).describe('What is claimed.'),
    evidence: z.array(z.string()).default([]).describe('Where it can be checked.'),
  }),
  positional: ['statement'],
  refusals: { 'duplicate-claim': 'This has been claimed already.' },
  async run({ input: { statement, evidence }, view, now, newId, refuse, warn, hint }) {
    if (evidence.length === 0) {
      warn({
        rule_name: 'no-evidence',
        message: 'The claim has no evidence.',
        suggested_remediation: 'Give --evidence.',
      })
    }
    const [same] = await view.find(claims, { where: { statement }, limit: 1 })
    if (same) return refuse('duplicate-claim', { id: same.id }, { pointer: '/statement' })
    const id = newId('claim')
    hint({ command: commandLine('claims', 'claim', 'assess', id), description: 'Have it checked.' })
    return view.create(claims, { id, statement, evidence, status: 'unverified', validity: [now, true] })
  },
})

const assess = defineCommand({
  kind: 'claim.assess',
  description: 'Ask for another agent to check a claim.',
  on: claims,
  precondition: 'inherent',
  destructive: false,
  run: ({ record, view, newId }) => view.create(spawns, { id: newId('spawn'), claim: record.id, status: 'pending' }),
})

const resolve = defineCommand({
  kind: 'spawn.resolve',
  description: 'Give the verdict that a pending request asks for.',
  on: spawns,
  precondition: 'inherent',
  input: z.object({ verdict: z.enum(['verified', 'in-doubt']) }),
  refusals: { 'already-resolved': 'This request has its verdict already.' },
  async run({ record, input: { verdict }, view, now, refuse, resolves }) {
    if (record.status !== 'pending') return refuse('already-resolved')
    resolves(record.id)
    await view.update(claims, record.claim, { status: verdict, validity: [now, verdict === 'verified'] })
    return view.update(spawns, record.id, { status: 'resolved' })
  },
})

const why = defineQuery({
  name: 'why',
  description: 'Show what a claim rests on.',
  input: z.object({ id: z.string().describe('The id of the claim.') }),
  positional: ['id'],
  refusals: { 'unknown-claim': 'There is no such claim.' },
  format: defineFormat({
    address: 'claim.grounds',
    version: 1,
    kind: 'why',
    schema: z.object({ statement: z.string(), evidence: z.array(z.string()), validity, checks: z.array(z.string()) }),
  }),
  async run({ input: { id }, view, refuse }) {
    const claim = await view.get(claims, id)
    if (!claim) return refuse('unknown-claim', { id }, { pointer: '/id' })
    const checks = await view.find(spawns, { where: { claim: id, status: 'resolved' } })
    const { statement, evidence, validity } = claim
    return { statement, evidence, validity, checks: checks.map((check) => check.id) }
  },
})

export default defineApp({
  name: 'claims',
  version: '1.0.0',
  description: "What agents have concluded, and who checked it, in dont's envelope.",
  collections: [claims, spawns],
  commands: [conclude, assess, resolve],
  queries: [why],
  examples: [
    { command: "claims conclude 'The cache is per user' --evidence src/cache.ts", description: 'Record a claim.' },
    { command: 'claims spawn list --where status=pending', description: 'See what waits to be checked.' },
  ],
})
