import type { Answer } from '../protocol/answer.ts'
import type { CommitSummary, OperationSummary } from '../protocol/commit.ts'
import type { CallerSummary } from '../protocol/http.ts'
import type { Agent, Mode, Target } from '../protocol/operation.ts'
import type { Outcome } from '../protocol/outcome.ts'
import type { ProposalStatus, ProposalSummary } from '../protocol/proposal.ts'
import type { ListInput, Page } from '../protocol/read.ts'
import type { Api, ApiOf, NoOtherMembers, TypedApp, Without } from './app-types.ts'
import type { Read, Written } from './results.ts'

export interface ReadOptions {
  /** Stops waiting. It never takes back a write. */
  signal?: AbortSignal
}

export interface WriteOptions extends ReadOptions {
  /** The default is a new UUID. Give your own to send one operation again after a restart. */
  operationId?: string
  mode?: Mode
  intent?: string
  target?: Target
  /** Whom it is for, if the credential may act for them. */
  person?: string
  agent?: Agent
}

export type UndoTarget = ({ operation: string } | { ofSession: string }) & { ofPerson?: string; lastTx?: number }

export type Paged = Pick<ListInput, 'limit' | 'cursor'>

export interface LogFilter extends Paged {
  record?: string
  collection?: string
  person?: string
  agent?: string
  session?: string
}

type Kind<T extends Api> = T['kind']
type Subject<T extends Api> = T['subject']
type Sent<T extends Api, K extends Kind<T>> = Written<T['commands'][K]['result'], T['commands'][K]['code'] | T['code']>
type AnyCommand<T extends Api> = { [K in Kind<T>]: { kind: K } & T['commands'][K]['members'] }[Kind<T>]
type Guarded<T extends Api> = {
  [K in Kind<T>]: T['commands'][K]['members'] extends { expectedRevision: unknown } | { expectedHash: unknown }
    ? K
    : never
}[Kind<T>]
type Selecting<Row, Field> = Omit<ListInput<Row>, 'fields'> & { fields?: readonly Field[] }
type Chosen<Row, Field> = [Field] extends [never] ? Row : Pick<Row, (Field | 'id' | 'revision' | 'hash') & keyof Row>
type InputArguments<Input> =
  Record<never, never> extends Input ? [input?: Input, options?: ReadOptions] : [input: Input, options?: ReadOptions]

/** An application's actions, on a host or in this process. A refusal is a value, and a fault is a `ClientError`. */
export type Client<A extends TypedApp = TypedApp> = ClientFor<ApiOf<A>>

export interface ClientFor<T extends Api> {
  /** One command, as one operation. */
  send<K extends Kind<T>>(kind: K, members: T['commands'][K]['members'], options?: WriteOptions): Promise<Sent<T, K>>
  /** Several commands, in order, all or nothing. `data` holds the result of each. */
  batch(
    commands: readonly AnyCommand<T>[],
    options?: WriteOptions,
  ): Promise<Written<unknown[], T['commands'][Kind<T>]['code'] | T['code']>>
  /**
   * Reads a record, asks `make` for a command's members, and sends them with the revision that was read. On a conflict it
   * reads and asks again, for up to `attempts` tries (10 by default).
   */
  change<S extends Subject<T>, K extends Guarded<T>, Made extends Unguarded<T, K> | Promise<Unguarded<T, K>>>(
    subject: S,
    id: string,
    kind: K,
    make: ((record: T['records'][S]) => Made) & NoInfer<NoOtherMembers<Awaited<Made>, Unguarded<T, K>>>,
    options?: WriteOptions & { attempts?: number },
  ): Promise<Sent<T, K>>
  undo(what: UndoTarget, options?: Omit<WriteOptions, 'target'>): Promise<Written<unknown, T['code']>>

  show<S extends Subject<T>>(subject: S, id: string, options?: ReadOptions): Promise<Read<T['records'][S]>>
  /** One page. */
  list<S extends Subject<T>, Field extends keyof T['records'][S] = never>(
    subject: S,
    input?: Selecting<T['records'][S], Field>,
    options?: ReadOptions,
  ): Promise<Read<Page<Chosen<T['records'][S], Field>>>>
  /** Every page, each fetched when it is asked for. A refusal is thrown. */
  pages<S extends Subject<T>, Field extends keyof T['records'][S] = never>(
    subject: S,
    input?: Selecting<T['records'][S], Field>,
    options?: ReadOptions,
  ): AsyncGenerator<Page<Chosen<T['records'][S], Field>>, void>
  /** Every record of every page. */
  each<S extends Subject<T>, Field extends keyof T['records'][S] = never>(
    subject: S,
    input?: Selecting<T['records'][S], Field>,
    options?: ReadOptions,
  ): AsyncGenerator<Chosen<T['records'][S], Field>, void>
  query<Name extends T['query']>(
    name: Name,
    ...rest: InputArguments<T['queries'][Name]['input']>
  ): Promise<Read<T['queries'][Name]['data']>>

  /** What became of an operation. It is refused with `record-missing` if it never landed. */
  operation(id: string, options?: ReadOptions & { person?: string }): Promise<Read<OperationSummary>>
  log(filter?: LogFilter, options?: ReadOptions): Promise<Read<Page<CommitSummary>>>
  /** Commits as they land, after `since` or from now. It reconnects by itself, and ends when `signal` aborts. */
  watch(options?: ReadOptions & { since?: number }): AsyncGenerator<CommitSummary, void>
  proposals: {
    list(
      filter?: Paged & { status?: ProposalStatus | 'pending' },
      options?: ReadOptions,
    ): Promise<Read<Page<ProposalSummary>>>
    show(id: string, options?: ReadOptions): Promise<Read<ProposalSummary>>
    accept(id: string, options?: ReadOptions): Promise<Read<Answer>>
    reject(id: string, options?: ReadOptions & { reason?: string }): Promise<Read<ProposalSummary>>
  }
  whoami(options?: ReadOptions): Promise<Read<CallerSummary>>
  /** Any action by its name, with no types. It never throws. */
  call(action: string, input?: unknown, options?: ReadOptions): Promise<Outcome>
}

type Unguarded<T extends Api, K extends Kind<T>> = Without<
  T['commands'][K]['members'],
  'id' | 'expectedRevision' | 'expectedHash'
>
