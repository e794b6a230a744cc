import { randomUUID } from 'node:crypto'
import { join } from 'node:path'
import { afterAll } from 'vitest'
import { type Answer, type App, envelopeFormat, type HostOptions, openApp, refusalsOf } from 'waybill'
import { temporaryFolder } from './process.ts'

export function envelope(commands: object | object[], more: object = {}) {
  return {
    format: envelopeFormat,
    operationId: randomUUID(),
    mode: 'apply',
    by: { person: 'ann' },
    commands: [commands].flat(),
    ...more,
  }
}

export const byAgent = (session = 's-1', person = 'ann') => ({ by: { person, agent: { name: 'bot', session } } })
export const callerOf = (person: string, more: object = {}) => ({ person, workspace: 'default', ...more })
export const codesOf = (answer: Answer) => refusalsOf(answer).map(({ code }) => code)
export const newFile = () => join(temporaryFolder(), 'store.db')

const hosts: { close(): Promise<void> }[] = []
afterAll(() => Promise.all(hosts.map((host) => host.close())))

/** Opens an application, by default on a new SQLite file, with shorthand for what tests do most. */
export async function open(app: App, options: Partial<HostOptions> = {}) {
  const faults: unknown[] = []
  const store = options.store ?? newFile()
  const host = await openApp(app, { onFault: (fault) => faults.push(fault), ...options, store })
  hosts.push(host)
  const data = async (...args: Parameters<typeof host.call>) => {
    const outcome = await host.call(...args)
    if (!outcome.ok) throw new Error(`${outcome.error.code}: ${outcome.error.message}`, { cause: faults.at(-1) })
    return outcome.data as Record<string, never>
  }
  return {
    host,
    store,
    faults,
    data,
    send: (commands: object | object[], more?: object) => host.apply(envelope(commands, more)),
    /** Applies commands that must pass. */
    async must(commands: object | object[], more?: object) {
      const answer = await host.apply(envelope(commands, more))
      if (!answer.ok) throw new Error(JSON.stringify(refusalsOf(answer)))
      return answer
    },
    async error(...args: Parameters<typeof host.call>) {
      const outcome = await host.call(...args)
      if (outcome.ok) throw new Error(`${args[0]} passed`)
      return outcome.error
    },
    /** Every record of a collection, as `export` gives it. */
    async all(collection: string) {
      const outcome = await host.call('export', { collection })
      const records = []
      for await (const record of (outcome.ok && outcome.stream) || []) records.push(record)
      return records as Record<string, never>[]
    },
    import(
      collection: string,
      text: string | Buffer,
      { chunk = 65_536, ...input }: { chunk?: number; dryRun?: boolean } = {},
    ) {
      const bytes = Buffer.from(text)
      async function* source() {
        for (let at = 0; at < bytes.length; at += chunk) yield bytes.subarray(at, at + chunk)
      }
      return host.call('import', { collection, ...input }, undefined, { source: source() })
    },
  }
}

export const create = (id: string, record: object = {}) => ({
  kind: 'task.create',
  id,
  record: { title: id, ...record },
})
export const update = (id: string, expectedRevision: number, patch: object) => ({
  kind: 'task.update',
  id,
  expectedRevision,
  patch,
})
export const remove = (id: string, expectedRevision: number) => ({ kind: 'task.delete', id, expectedRevision })
