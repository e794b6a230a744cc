import type { WireRecord } from '../protocol/answer.ts'
import type { CommitSummary } from '../protocol/commit.ts'
import type { CallerSummary } from '../protocol/http.ts'
import { envelopeFormat } from '../protocol/operation.ts'
import type { Outcome } from '../protocol/outcome.ts'
import type { Page } from '../protocol/read.ts'
import type { Api, TypedApp } from './app-types.ts'
import { ClientError } from './errors.ts'
import type { Client, ClientFor, ReadOptions, WriteOptions } from './interface.ts'
import { type Read, readOf, unwrap, type Written, writtenOf } from './results.ts'
import { jittered, pause } from './waiting.ts'

/** How a client reaches the actions. Neither function rejects. */
export interface Transport {
  call(action: string, input: unknown, signal: AbortSignal | undefined): Promise<Outcome>
  whoami(signal: AbortSignal | undefined): Promise<Outcome>
}

const conflicts = ['revision-conflict', 'hash-conflict']
const firstConflictWaitMs = 10

/** The typed interface, over any transport. */
export function clientOver<A extends TypedApp>(transport: Transport): Client<A> {
  const read = async <Data>(action: string, input: unknown, options?: ReadOptions): Promise<Read<Data>> =>
    readOf(await transport.call(action, input, options?.signal))

  async function write(action: string, input: object, options: WriteOptions = {}): Promise<Written<unknown, string>> {
    const { signal, operationId = newOperationId(), ...framing } = options
    // An option that is not known here goes along and is refused, so that `dryRun: true` cannot become a write.
    const written = writtenOf(await transport.call(action, { ...framing, ...input, operationId }, signal), operationId)
    return written.ok ? { ...written, data: written.data[0] } : written
  }

  async function* pages(subject: string, input: object = {}, options?: ReadOptions): AsyncGenerator<Page<never>, void> {
    for (let asked = input; ; ) {
      const page = unwrap(await read<Page<never>>(`${subject}.list`, asked, options))
      yield page
      if (page.next === null) return
      asked = { ...input, count: undefined, cursor: page.next }
    }
  }

  const client: ClientFor<Api> = {
    send: (kind, members, options) => write(kind, { commands: [members] }, options),
    async batch(commands, { signal, operationId = newOperationId(), person, agent, ...rest } = {}) {
      const self = await transport.whoami(signal)
      if (!self.ok) return writtenOf(self, operationId)
      const caller = self.data as CallerSummary
      const by = { person: person ?? caller.person, agent: agent ?? caller.agent }
      const body = { ...rest, format: envelopeFormat, operationId, mode: rest.mode ?? 'apply', by, commands }
      return writtenOf(await transport.call('apply', { body }, signal), operationId)
    },
    async change(subject, id, kind, make, { attempts = 10, operationId = newOperationId(), ...options } = {}) {
      // A refused operation is not recorded, so every try has the one id, and at most one of them can land.
      for (let tries = 1; ; tries++) {
        const shown = await transport.call(`${subject}.show`, { id }, options.signal)
        if (!shown.ok) return writtenOf(shown, operationId)
        const record = shown.data as WireRecord
        // The guard comes first. After it, a table may have a column named `revision`, and any other record a `hash`.
        const guard =
          Object.keys(record).find((key) => key === 'revision' || key === 'hash') === 'hash'
            ? { expectedHash: record.hash }
            : { expectedRevision: record.revision }
        const command = { ...((await make(record)) as object), id, ...guard }
        const written = await write(kind, { commands: [command] }, { ...options, operationId })
        if (written.ok || !conflicts.includes(written.code) || tries >= attempts) return written
        if (!(await pause(jittered(firstConflictWaitMs, tries - 1), options.signal))) return written
      }
    },
    undo: (what, options) => write('undo', what, options),

    show: (subject, id, options) => read(`${subject}.show`, { id }, options),
    list: (subject, input = {}, options = undefined) => read(`${subject}.list`, input, options),
    pages,
    async *each(subject, input, options) {
      for await (const page of pages(subject, input, options)) yield* page.items
    },
    query: (name, ...[input = {}, options]) => read(name, input, options),

    operation: (id, options) => read('operation.show', { id, person: options?.person }, options),
    log: (filter = {}, options = undefined) => read('log', filter, options),
    async *watch({ since, signal } = {}) {
      const outcome = await transport.call('watch', { since }, signal)
      if (outcome.ok) yield* outcome.stream as AsyncIterable<CommitSummary>
      else if (!signal?.aborted) throw new ClientError(outcome.error)
    },
    proposals: {
      list: (filter = {}, options = undefined) => read('proposal.list', filter, options),
      show: (id, options) => read('proposal.show', { id }, options),
      accept: (id, options) => read('proposal.accept', { id }, options),
      reject: (id, options) => read('proposal.reject', { id, reason: options?.reason }, options),
    },
    whoami: async (options) => readOf(await transport.whoami(options?.signal)),
    call: (action, input = {}, options = undefined) => transport.call(action, input, options?.signal),
  }
  return client as unknown as Client<A>
}

/** A version 4 UUID. `crypto.randomUUID` is missing from a page that is served over plain HTTP. */
function newOperationId(): string {
  const random = crypto.getRandomValues(new Uint8Array(36))
  return 'xxxxxxxx-xxxx-4xxx-yxxx-xxxxxxxxxxxx'.replace(/[xy]/g, (kind, at) => {
    const digit = (random[at] as number) & 15
    return (kind === 'x' ? digit : 8 | (digit & 3)).toString(16)
  })
}
