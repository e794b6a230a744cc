import { type Column, findNamed, type TableName, type TableShape } from '../../../engine/tables/port.ts'
import { literal } from '../literal.ts'
import type { Session } from '../session.ts'

const relations = `pg_catalog.pg_class AS c JOIN pg_catalog.pg_namespace AS n ON n.oid = c.relnamespace
  WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f')`
const nameOf = (oid: string): string => `(SELECT json_build_object('schema', nspname, 'name', relname)
  FROM pg_catalog.pg_class AS r JOIN pg_catalog.pg_namespace AS s ON s.oid = relnamespace WHERE r.oid = ${oid})`
const columnsOf = (oid: string, numbers: string): string => `ARRAY(SELECT attname
  FROM unnest(${numbers}) WITH ORDINALITY AS u (number, at)
  JOIN pg_catalog.pg_attribute ON attrelid = ${oid} AND attnum = number ORDER BY at)`
const ripple = (action: string, cascade: string): string =>
  `CASE WHEN ${action} = 'c' THEN '${cascade}' WHEN ${action} IN ('n', 'd') THEN 'change' ELSE 'none' END`
const foreignKeys = (side: string): string => `ARRAY(SELECT json_build_object('name', conname,
    'from', ${nameOf('k.conrelid')}, 'columns', ${columnsOf('k.conrelid', 'conkey')},
    'to', ${nameOf('k.confrelid')}, 'targets', ${columnsOf('k.confrelid', 'confkey')},
    'onDelete', ${ripple('confdeltype', 'delete')}, 'onUpdate', ${ripple('confupdtype', 'change')}, 'deferred', condeferred)
  FROM pg_catalog.pg_constraint AS k WHERE contype = 'f' AND conparentid = 0 AND ${side} = c.oid ORDER BY conname)`
const keyColumns = columnsOf('c.oid', '(indkey::int2[])[0:indnkeyatts - 1]')
const uniqueIndexes = 'FROM pg_catalog.pg_index WHERE indrelid = c.oid AND indisunique'
const triggers = `SELECT FROM pg_catalog.pg_trigger WHERE NOT tgisinternal
    AND tgrelid = ANY (c.oid || ARRAY(SELECT relid::oid FROM pg_partition_tree(c.oid)))`
/** The bit of `tgtype` for UPDATE. */
const onUpdate = 16

/** Domains and arrays are unwrapped, down to the type that holds the value. */
const columns = `ARRAY(SELECT json_build_object('name', attname, 'type', format_type(atttypid, atttypmod),
    'base', base.typname, 'modifier', base.modifier, 'isArray', base.is_array, 'nullable', NOT attnotnull,
    'filled', CASE WHEN attgenerated <> '' THEN 'computed'
      WHEN attidentity <> '' OR pg_get_expr(adbin, adrelid) LIKE 'nextval(%' THEN 'sequence'
      WHEN atthasdef OR base.has_default THEN 'default' ELSE 'nothing' END,
    'folds', base.typname = 'citext' OR EXISTS (SELECT FROM pg_catalog.pg_collation WHERE oid = attcollation AND NOT collisdeterministic),
    'choices', (SELECT json_agg(enumlabel ORDER BY enumsortorder) FROM pg_catalog.pg_enum WHERE enumtypid = base.oid))
  FROM pg_catalog.pg_attribute LEFT JOIN pg_catalog.pg_attrdef ON adrelid = attrelid AND adnum = attnum, LATERAL (
    WITH RECURSIVE chain (type, modifier, is_array, has_default, depth) AS (
      SELECT atttypid, atttypmod, false, false, 0 UNION ALL
      SELECT CASE typtype WHEN 'd' THEN typbasetype ELSE typelem END, greatest(modifier, typtypmod),
        is_array OR typtype <> 'd', has_default OR typdefault IS NOT NULL, depth + 1
      FROM chain JOIN pg_catalog.pg_type ON oid = type WHERE typtype = 'd' OR (typcategory = 'A' AND typelem <> 0))
    SELECT chain.*, oid, typname FROM chain JOIN pg_catalog.pg_type ON oid = type ORDER BY depth DESC LIMIT 1) AS base
  WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped ORDER BY attnum)`

const shape = `json_build_object('schema', nspname, 'name', relname, 'isView', relkind IN ('v', 'm'), 'columns', ${columns},
  'primaryKey', coalesce((SELECT ${keyColumns} ${uniqueIndexes} AND indisprimary), '{}'),
  'uniqueKeys', ARRAY(SELECT to_json(${keyColumns}) ${uniqueIndexes} AND indisvalid AND indpred IS NULL AND indexprs IS NULL),
  'constraints', ARRAY(
    SELECT json_build_object('name', conname, 'columns', ${columnsOf('c.oid', 'conkey')})
      FROM pg_catalog.pg_constraint WHERE conrelid = c.oid UNION ALL
    SELECT json_build_object('name', ${nameOf('indexrelid')} ->> 'name', 'columns', ${keyColumns}) ${uniqueIndexes}),
  'outgoing', ${foreignKeys('conrelid')}, 'incoming', ${foreignKeys('confrelid')},
  'hasTriggers', EXISTS (${triggers}), 'hasUpdateTriggers', EXISTS (${triggers} AND tgtype & ${onUpdate} <> 0),
  'partitions', ARRAY(SELECT ${nameOf('relid')} FROM pg_partition_tree(c.oid) WHERE level > 0),
  'hasRowSecurity', relrowsecurity, 'resolvesConflicts', false)`

const kinds = new Map<string, Column['kind']>(
  Object.entries({
    integer: ['int2', 'int4'],
    bigint: ['int8'],
    decimal: ['numeric'],
    float: ['float4', 'float8'],
    boolean: ['bool'],
    text: ['text', 'varchar', 'bpchar', 'citext'],
    uuid: ['uuid'],
    json: ['json', 'jsonb'],
    bytes: ['bytea'],
    date: ['date'],
    timestamp: ['timestamp'],
    instant: ['timestamptz'],
  }).flatMap(([kind, types]) => types.map((type) => [type, kind as Column['kind']] as const)),
)

type Described = Omit<Column, 'kind' | 'choices'> & { base: string; modifier: number; choices: string[] | null }

function columnOf({ base, modifier, choices, ...column }: Described): Column {
  const kind = kinds.get(base) ?? 'other'
  const size = modifier >= 4 && !column.isArray ? modifier - 4 : undefined
  return {
    ...column,
    kind,
    choices: choices ?? undefined,
    maxLength: kind === 'text' ? size : undefined,
    scale: kind === 'decimal' && size !== undefined ? size & 0x7ff : undefined,
  }
}

export async function describeTable(session: Session, { schema, name }: TableName): Promise<TableShape | undefined> {
  const place = schema === undefined ? 'pg_catalog.pg_table_is_visible(c.oid)' : `nspname = ${literal(schema)}`
  const plain = (text: string): string => `lower(replace(${text}, '_', ''))`
  // The planner takes this query for a costly one, and would spend a second compiling it.
  session.hold('SET LOCAL jit = off')
  const rows = await session.query(
    `SELECT ${shape} FROM ${relations} AND ${plain('relname')} = ${plain(literal(name))} AND ${place}`,
  )
  const found = findNamed<Omit<TableShape, 'columns'> & { columns: Described[] }>(
    rows.map(([text]) => JSON.parse(text as string)),
    name,
  )
  return found && { ...found, columns: found.columns.map(columnOf) }
}

/** A schema that has the function `look_up` is a store of Waybill's. */
export async function listTables(session: Session): Promise<TableName[]> {
  const rows = await session.query(`SELECT nspname, relname FROM ${relations} AND NOT relispartition
    AND nspname !~ '^(pg_|information_schema$)'
    AND NOT EXISTS (SELECT FROM pg_catalog.pg_depend WHERE objid = c.oid AND classid = c.tableoid AND deptype = 'e')
    AND NOT (relname IN ('format', 'workspaces', 'records', 'entries', 'changes', 'log')
      AND EXISTS (SELECT FROM pg_catalog.pg_proc WHERE pronamespace = n.oid AND proname = 'look_up'))
    ORDER BY nspname <> 'public', nspname, relname`)
  return rows.map(([schema, name]) => ({ schema: schema as string, name: name as string }))
}
