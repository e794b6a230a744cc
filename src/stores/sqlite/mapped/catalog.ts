import {
  type Column,
  type ForeignKey,
  findNamed,
  type Ripple,
  type TableName,
  type TableShape,
} from '../../../engine/tables/port.ts'
import type { Session } from '../session.ts'

/** Declared types are free text. The first pattern that fits decides, as it does for SQLite's own affinities. */
const kinds: [RegExp, Column['kind']][] = [
  [/BIG ?INT|INT8/, 'bigint'],
  [/INT/, 'integer'],
  [/^JSON/, 'json'],
  [/CHAR|CLOB|TEXT|UUID/, 'text'],
  [/BLOB/, 'bytes'],
  [/REAL|FLOA|DOUB/, 'float'],
  [/^BOOL/, 'boolean'],
  [/^(NUMERIC|DECIMAL|MONEY)/, 'decimal'],
  [/^(DATETIME|TIMESTAMP)/, 'timestamp'],
  [/^DATE$/, 'date'],
  [/^(ANY)?$/, 'any'],
]

const ripples: Record<string, Ripple> = { CASCADE: 'delete', 'SET NULL': 'change', 'SET DEFAULT': 'change' }
const tokenPattern = /--[^\n]*|\/\*[\s\S]*?\*\/|'(?:[^']|'')*'|"(?:[^"]|"")*"|`[^`]*`|\[[^\]]*\]|[\p{L}\p{N}_$]+|\S/gu

/** SQL as its tokens, without comments. */
export function tokensOf(sql: string): string[] {
  return (sql.match(tokenPattern) ?? []).filter((token) => !/^(--|\/\*)/.test(token))
}

const unquoted = (token: string): string =>
  /^["'`[]/.test(token) ? token.slice(1, -1).replaceAll((token[0] as string).repeat(2), token[0] as string) : token

/** The columns that an expression mentions. */
export function mentionedIn(tokens: readonly string[], columns: readonly { name: string }[]): string[] {
  const words = tokens.filter((token) => token[0] !== "'").map((token) => unquoted(token).toLowerCase())
  return columns.map(({ name }) => name).filter((name) => words.includes(name.toLowerCase()))
}

/** SQLite keeps a table's checks only in the text that made it. */
function checksIn(tokens: readonly string[]): { name: string | undefined; body: string[] }[] {
  return tokens.flatMap((token, at) => {
    if (token.toUpperCase() !== 'CHECK') return []
    let end = at + 2
    for (let depth = 1; depth > 0 && end < tokens.length; end++)
      depth += Number(tokens[end] === '(') - Number(tokens[end] === ')')
    const name = tokens[at - 2]?.toUpperCase() === 'CONSTRAINT' ? unquoted(tokens[at - 1] as string) : undefined
    return [{ name, body: tokens.slice(at + 2, end - 1) }]
  })
}

/** `CHECK (column IN ('a', 'b'))` is how SQLite spells an enum. */
function choicesFor(column: string, checks: ReturnType<typeof checksIn>): string[] | undefined {
  for (const { body } of checks) {
    const [subject = '', word, , ...rest] = body
    const items = rest.slice(0, -1).filter((token) => token !== ',')
    const isList = word?.toUpperCase() === 'IN' && items.length > 0 && items.every((token) => token[0] === "'")
    if (isList && unquoted(subject).toLowerCase() === column.toLowerCase()) return items.map(unquoted)
  }
  return undefined
}

export function listTables(session: Session): TableName[] {
  const rows = session.all(`SELECT name FROM pragma_table_list WHERE schema = 'main' AND type <> 'shadow'
    AND name NOT GLOB 'sqlite_*' AND name NOT GLOB 'waybill_*' ORDER BY name`)
  return rows.map(([name]) => ({ name: name as string }))
}

export function describeTable(session: Session, wanted: TableName): TableShape | undefined {
  const tables = listTables(session)
  const name = (wanted.schema ?? 'main') === 'main' ? findNamed(tables, wanted.name)?.name : undefined
  if (name === undefined) return undefined
  const tokens = definitionOf(session, name)
  const checks = checksIn(tokens)
  // A view or a virtual table may need something that this connection lacks, and neither can be mapped.
  const sort = session.get("SELECT type FROM pragma_table_list(?) WHERE schema = 'main'", name)?.[0]
  const primaryKey = sort === 'table' ? primaryKeyOf(session, name) : []
  const indexes = session.all('SELECT name, origin, partial FROM pragma_index_list(?) WHERE "unique"', name)
  const isRowid = primaryKey.length === 1 && !indexes.some(([, origin]) => origin === 'pk')
  const described =
    sort === 'table'
      ? session.all('SELECT name, type, "notnull", dflt_value, hidden, pk FROM pragma_table_xinfo(?)', name)
      : []
  const columns = described.map(([column, declared, notNull, fallback, hidden, pk]): Column => {
    const type = String(declared)
    const kind = kinds.find(([pattern]) => pattern.test(type.toUpperCase()))?.[1] ?? 'other'
    const isAlias = isRowid && Boolean(pk)
    return {
      name: column as string,
      type,
      kind,
      isArray: false,
      nullable: !notNull && !isAlias,
      filled: hidden ? 'computed' : isAlias || fallback !== null ? 'default' : 'nothing',
      folds: kind === 'text',
      choices: choicesFor(column as string, checks),
      scale: kind === 'decimal' ? Number(/,\s*(\d+)/.exec(type)?.[1] ?? 0) : undefined,
    }
  })
  const keys = indexes.map(([index, , partial]) => ({
    name: index as string,
    columns: session.all('SELECT name FROM pragma_index_info(?) ORDER BY seqno', index).map(([each]) => each as string),
    partial,
  }))
  const referring = session.all(
    `SELECT DISTINCT own.name FROM sqlite_schema AS own, pragma_foreign_key_list(own.name)
     WHERE type = 'table' AND "table" = ? COLLATE NOCASE`,
    name,
  )
  const triggers = session.all(
    "SELECT sql FROM sqlite_schema WHERE type = 'trigger' AND tbl_name = ? COLLATE NOCASE",
    name,
  )
  return {
    name,
    isView: sort === 'view',
    columns,
    primaryKey,
    uniqueKeys: keys.filter((key) => !key.partial && key.columns.every(Boolean)).map((key) => key.columns),
    constraints: checks.flatMap(({ name, body }) => (name ? [{ name, columns: mentionedIn(body, columns) }] : [])),
    outgoing: foreignKeysOf(session, name, tables),
    incoming: referring
      .flatMap(([from]) => foreignKeysOf(session, from as string, tables))
      .filter(({ to }) => to.name === name),
    hasTriggers: triggers.length > 0,
    hasUpdateTriggers: triggers.some(([sql]) => firesOnUpdate(tokensOf(String(sql)))),
    partitions: [],
    hasRowSecurity: false,
    resolvesConflicts: hasWord(tokens, 'CONFLICT'),
  }
}

const hasWord = (tokens: readonly string[], word: string): boolean =>
  tokens.some((token) => token.toUpperCase() === word)

/** A trigger names its event before any statement of its body. */
const firesOnUpdate = (tokens: readonly string[]): boolean =>
  tokens.find((token) => /^(INSERT|UPDATE|DELETE)$/i.test(token))?.toUpperCase() === 'UPDATE'

function definitionOf(session: Session, table: string): string[] {
  return tokensOf(
    String(session.get("SELECT sql FROM sqlite_schema WHERE name = ? AND type = 'table'", table)?.[0] ?? ''),
  )
}

function primaryKeyOf(session: Session, table: string): string[] {
  return session
    .all('SELECT name FROM pragma_table_info(?) WHERE pk ORDER BY pk', table)
    .map(([name]) => name as string)
}

function foreignKeysOf(session: Session, table: string, tables: readonly TableName[]): ForeignKey[] {
  // Taking an immediate key for a deferred one costs only a check that passes.
  const deferred = hasWord(definitionOf(session, table), 'DEFERRED')
  const keys = new Map<unknown, ForeignKey>()
  const query = `SELECT id, "table", "from", on_delete, on_update,
      (SELECT name FROM pragma_table_info(own."table") WHERE name = "to" COLLATE NOCASE OR ("to" IS NULL AND pk = seq + 1))
    FROM pragma_foreign_key_list(?) AS own ORDER BY id, seq`
  for (const [id, parent, column, onDelete, onUpdate, target] of session.all(query, table)) {
    const to = tables.find(({ name }) => name.toLowerCase() === String(parent).toLowerCase())
    if (!to || target === null) continue
    const key = keys.get(id) ?? {
      from: { name: table },
      columns: [],
      to,
      targets: [],
      onDelete: ripples[onDelete as string] ?? 'none',
      onUpdate: ripples[onUpdate as string] ? 'change' : 'none',
      deferred,
    }
    key.columns.push(column as string)
    key.targets.push(target as string)
    keys.set(id, key)
  }
  return [...keys.values()]
}
