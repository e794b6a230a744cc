// Every row of the benchmark. A row's sides run together; each of its lines is one measure, set against its rivals.
// A target is the least ratio for a rate, and the greatest for a time.

const against = (sides, target, more) => ({ sides: [sides].flat(), target, ...more })

function rate(title, measure, ...comparisons) {
  return { title, measure, unit: 'rate', subject: 'Waybill', against: comparisons }
}

function updates(name, title, writers, stores, ...comparisons) {
  const sides = Object.entries({ Waybill: 'stores/waybill', ...stores })
  return {
    name,
    module: 'updates',
    postgres: name.startsWith('postgres'),
    sides: Object.fromEntries(sides.map(([side, store]) => [side, { store, writers }])),
    lines: [rate(title, 'update', ...comparisons)],
  }
}

const onSqlite = { 'hand-written': 'stores/sqlite', PouchDB: 'peers/pouchdb' }
const onPostgres = { 'hand-written': 'stores/postgres', Emmett: 'peers/emmett' }

export const rows = [
  updates(
    'sqlite-64',
    'Guarded update, SQLite, 64 writers',
    64,
    onSqlite,
    against('hand-written', 3),
    against('PouchDB'),
  ),
  updates(
    'sqlite-1',
    'Guarded update, SQLite, 1 writer',
    1,
    onSqlite,
    against('hand-written', 0.75),
    against('PouchDB'),
  ),
  updates(
    'postgres-64',
    'Guarded update, PostgreSQL, 64 writers',
    64,
    { ...onPostgres, DBOS: 'peers/dbos' },
    against(['hand-written', 'Emmett'], 3),
    against('DBOS', 15),
  ),
  updates(
    'postgres-1',
    'Guarded update, PostgreSQL, 1 writer',
    1,
    onPostgres,
    against('hand-written', 1),
    against('Emmett'),
  ),
]
