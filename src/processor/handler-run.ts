import { AsyncLocalStorage } from 'node:async_hooks'
import type { Collection } from '../define/collection.ts'
import type { Model } from '../define/model.ts'
import type { ReadView } from '../define/view.ts'
import { copy } from '../json/value.ts'
import { WaybillError } from '../protocol/failure.ts'
import { filtersOf, orderOf, type Selection } from './selection.ts'
import { type Source, walk } from './source.ts'

const running = new AsyncLocalStorage<HandlerRun>()
let active = 0

/** A handler that called its own application would wait for a commit that waits for it. */
export function assertNotInHandler(model: Model): void {
  const run = active > 0 ? running.getStore() : undefined
  if (run?.model === model && !run.ended) {
    throw new WaybillError('not-permitted', 'A handler may not call its own application. Use its view.')
  }
}

type Asked = { where?: object; order?: string; limit?: number }

/** One run of an author's function: it has a time limit, and its view is sealed when it ends. */
export class HandlerRun {
  readonly model: Model
  ended = false
  private readonly name: string

  constructor(model: Model, name: string) {
    this.model = model
    this.name = name
  }

  async of<T>(handler: () => T | Promise<T>): Promise<T> {
    const { handlerMs } = this.model.limits
    let timer: NodeJS.Timeout | undefined
    active++
    try {
      const result = running.run(this, handler)
      if (!(result instanceof Promise)) return result
      return await new Promise<T>((resolve, reject) => {
        const late = (): void =>
          reject(new WaybillError('internal', `${this.name} took more than ${handlerMs} ms, and was stopped.`))
        timer = setTimeout(late, handlerMs)
        result.then(resolve, reject)
      })
    } finally {
      this.ended = true
      clearTimeout(timer)
      // While it is enabled, the storage slows every promise in the process.
      if (--active === 0) running.disable()
    }
  }

  assertOpen(): void {
    if (this.ended) throw new Error(`${this.name} used its view after it had ended. Await every call of the view.`)
  }

  /** Runs one call of a view. A call that nobody awaits cannot bring the process down. */
  call<T>(collection: Collection | undefined, work: () => T | Promise<T>): Promise<T> {
    const result = (async () => {
      this.assertOpen()
      if (collection && this.model.collections.get(collection.name) !== collection) {
        throw new Error(`${this.name} used "${collection.name}", which is not among the application's collections.`)
      }
      return copy(await work())
    })()
    result.catch(() => undefined)
    return result
  }

  view(source: Source): ReadView {
    const select = (collection: Collection, selection: Selection): ReturnType<Source['select']> =>
      this.call(collection, () => (selection.limit > 0 ? source.select(collection, selection) : []))
    const view = {
      get: (collection: Collection, id: string) =>
        this.call(collection, async () => (await source.get(collection, String(id)))?.record ?? undefined),
      find: (collection: Collection, asked?: Asked) => select(collection, selectionOf(asked)),
      each: (collection: Collection, asked?: Asked) =>
        walk({ select }, collection, selectionOf({ ...asked, limit: 1000 })),
      count: (collection: Collection, asked?: Asked) =>
        this.call(collection, () => source.count(collection, selectionOf(asked))),
    }
    return view as ReadView
  }
}

function selectionOf({ where, order, limit = Number.POSITIVE_INFINITY }: Asked = {}): Selection {
  return { filters: filtersOf(where), order: orderOf(order), limit }
}
