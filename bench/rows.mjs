// Every row of the benchmark. A row's sides run in turn, each opened by a module in sides/ with the options given here.
// Each of its lines sets one measure of one side against others. A target is the least ratio for a rate, and the
// greatest for a time.

const against = (sides, target, more) => ({ sides: [sides].flat(), target, ...more })

function lineOf(unit) {
  return (title, measure, ...comparisons) => ({ title, measure, unit, subject: 'Waybill', against: comparisons })
}
const rate = lineOf('rate')
const time = lineOf('time')

const waybill = 'stores/waybill'
const onSqlite = { Waybill: waybill, 'hand-written': 'stores/sqlite', PouchDB: 'peers/pouchdb' }
const onPostgres = { Waybill: waybill, 'hand-written': 'stores/postgres', Emmett: 'peers/emmett' }

function updates(writers, stores, more) {
  const sides = Object.entries(stores).map(([name, store]) => [name, { store, writers, ...more }])
  return { module: 'updates', sides: Object.fromEntries(sides) }
}

const http = { module: 'http', wrk: true, sides: { Waybill: { store: 'waybill' }, Fastify: { store: 'sqlite' } } }
const mapped = (writers) => ({
  module: 'mapped',
  postgres: true,
  rounds: 3,
  sides: { Waybill: { writers }, 'hand-written': { writers, handWritten: true } },
})
const bySize = { Waybill: { holds: 'large' }, 'ten thousand': { holds: 'small' } }

const main = {
  'sqlite-64': {
    ...updates(64, onSqlite),
    lines: [rate('Guarded update, SQLite, 64 writers', 'update', against('hand-written', 3), against('PouchDB'))],
  },
  'sqlite-1': {
    ...updates(1, onSqlite),
    lines: [rate('Guarded update, SQLite, 1 writer', 'update', against('hand-written', 0.75), against('PouchDB'))],
  },
  'postgres-64': {
    ...updates(64, { ...onPostgres, DBOS: 'peers/dbos' }),
    postgres: true,
    // Single rounds differ by a fifth.
    rounds: 15,
    lines: [
      rate(
        'Guarded update, PostgreSQL, 64 writers',
        'update',
        against(['hand-written', 'Emmett'], 3),
        against('DBOS', 15),
      ),
    ],
  },
  'postgres-1': {
    ...updates(1, onPostgres),
    postgres: true,
    lines: [rate('Guarded update, PostgreSQL, 1 writer', 'update', against('hand-written', 1), against('Emmett'))],
  },
  hosts: {
    module: 'hosts',
    postgres: true,
    rounds: 3,
    sides: { Waybill: { hosts: 3 }, 'one host': { hosts: 1 } },
    lines: [rate('Three hosts on one workspace', 'update', against('one host', undefined, { leastShare: 0.25 }))],
  },
  ceiling: {
    module: 'updates',
    postgres: true,
    rounds: 3,
    sides: { Waybill: { store: waybill, writers: 1000 }, '64 writers': { store: waybill, writers: 64 } },
    lines: [rate("One workspace's ceiling, 1,000 writers", 'update', against('64 writers'))],
  },
  'http-write': {
    ...http,
    lines: [rate('HTTP write, 64 connections', 'write', against('Fastify', 2.5, { lowerP99: true }))],
  },
  'http-record': { ...http, rounds: 3, lines: [rate('HTTP read of a record', 'record', against('Fastify', 0.8))] },
  'http-page': { ...http, rounds: 3, lines: [rate('HTTP read of a page', 'page', against('Fastify', 0.8))] },
  mcp: {
    module: 'mcp',
    sides: { Waybill: {}, "the SDK's echo": { echo: true } },
    lines: [rate('MCP write over stdio, 32 in flight', 'call', against("the SDK's echo", 0.4))],
  },
  'cli-bundled': {
    module: 'idle-cli',
    rounds: 25,
    sides: { Waybill: { module: 'cli', commands: 5, bundled: true }, incur: {}, 'incur, bundled': { bundled: true } },
    lines: [time('One CLI write, bundled', 'process', against('incur', 0.55), against('incur, bundled', 1))],
  },
  'cli-installed': {
    module: 'idle-cli',
    rounds: 25,
    sides: { Waybill: { module: 'cli', commands: 5 }, incur: {} },
    lines: [time('One CLI write, not bundled', 'process', against('incur', 1))],
  },
  'cli-300': {
    module: 'cli',
    rounds: 25,
    sides: { Waybill: { commands: 300, bundled: true }, '5 commands': { commands: 5, bundled: true } },
    lines: [time('Start-up with 300 commands', 'process', against('5 commands', 1.3))],
  },
  stream: {
    module: 'stream',
    rounds: 3,
    sides: { Waybill: {}, 'JSON.stringify loop': { bare: true } },
    lines: [rate('A million streamed records', 'stream', against('JSON.stringify loop', 0.8))],
  },
  import: {
    module: 'import',
    rounds: 2,
    sides: { Waybill: { store: 'waybill' }, 'validated bulk insert': { store: 'sqlite' } },
    lines: [
      rate('Import of a million records', 'import', against('validated bulk insert', 0.4, { underMegabytes: 300 })),
    ],
  },
  scale: {
    module: 'scale',
    sides: bySize,
    lines: Object.entries({ write: 'A write', page: 'An indexed page', replay: 'A replay', undo: 'An undo' }).map(
      ([measure, what]) => time(`${what} at a million records`, measure, against('ten thousand', 1.5)),
    ),
  },
  batch: {
    module: 'batch',
    rounds: 3,
    sides: { Waybill: {}, 'a batch of 100': { commands: 100 } },
    lines: Object.entries({ passing: 'passing', lastFails: 'the last refused', allFail: 'all refused' }).map(
      ([measure, how]) => time(`A command in 10,000, ${how}`, measure, against('a batch of 100', 1.5)),
    ),
  },
  'mapped-64': {
    ...mapped(64),
    lines: [rate('Existing table, update, 64 writers', 'update', against('hand-written', 0.7))],
  },
  'mapped-1': {
    ...mapped(1),
    lines: [rate('Existing table, update, 1 writer', 'update', against('hand-written', 0.7))],
  },
  'mapped-page': {
    module: 'mapped',
    postgres: true,
    rounds: 3,
    sides: bySize,
    lines: [time('Existing table, a page of a million rows', 'page', against('ten thousand', 1.5))],
  },
}

const actions = {
  log: 'A page of the log',
  recordLog: "One record's log",
  export: 'Export, for each record',
  validate: 'Validate, for each record',
  feed: 'The feed, for each commit',
  proposal: 'Propose and accept',
  proposals: 'A page of proposals',
}
const tenIndexes = [
  'title',
  'status',
  'priority',
  'labels',
  'edits',
  ['status', 'priority'],
  ['status', 'title'],
].concat(['status', 'priority', 'title'].map((field) => [field, 'edits']))

function command(title, options, rival, rivalOptions = {}) {
  const sides = { Waybill: options, [rival]: rivalOptions }
  return { module: 'commands', sides, lines: [rate(title, 'update', against(rival))] }
}

const other = {
  'other-actions': {
    module: 'actions',
    sides: { Waybill: { times: 5 }, '1,000 records': { times: 0.1 } },
    lines: Object.entries(actions).map(([measure, what]) =>
      time(`${what}, at 50,000`, measure, against('1,000 records')),
    ),
  },
  'other-tools': {
    module: 'tools',
    sides: { Waybill: { commands: 300 }, '5 commands': { commands: 5 } },
    lines: [
      time('waybill check, 300 commands', 'check', against('5 commands')),
      time('The type checker, 300 commands', 'types', against('5 commands')),
    ],
  },
  'other-big': {
    ...updates(64, { Waybill: waybill, 'hand-written': 'stores/sqlite' }, { big: true }),
    lines: [rate('Guarded update of 100 KB records', 'update', against('hand-written'))],
  },
  'other-indexes': command('A command, with ten indexes', { indexes: tenIndexes }, 'no index'),
  'other-hot': command('A command, on four hot records', { hot: 4 }, '10,000 records'),
  'other-query': command('A command that queries', { indexes: ['status'], queries: true }, 'no query', {
    indexes: ['status'],
  }),
}

export const rows = [
  ...Object.entries(main).map(([name, row]) => ({ name, table: 'main', ...row })),
  ...Object.entries(other).map(([name, row]) => ({ name, table: 'other', rounds: 3, ...row })),
]
