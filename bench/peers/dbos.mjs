// DBOS: a workflow, named by the operation id, with one transaction. Its Postgres.js data source prepares statements.
import { DBOS } from '@dbos-inc/dbos-sdk'
import { PostgresDataSource } from '@dbos-inc/postgres-datasource'
import { decide } from '../stores/decide.mjs'
import { open as openTables } from '../stores/postgres.mjs'

export async function open({ url }) {
  const tables = await openTables({ url })
  const { hostname: host, port, username: user, pathname } = new URL(url)
  const connection = { host, port: Number(port), user, database: pathname.slice(1), max: 16 }
  await PostgresDataSource.initializeDBOSSchema(connection)
  const source = new PostgresDataSource('notes', connection)

  const updateNote = source.registerTransaction(
    async (command) => {
      const sql = source.client
      const [row] = await sql`SELECT revision, data FROM notes WHERE id = ${command.id} FOR UPDATE`
      const { fields, ...answer } = decide(command, row.revision, JSON.parse(row.data))
      if (!answer.ok) return answer
      await sql`UPDATE notes SET revision = ${answer.revision}, data = ${JSON.stringify(fields)} WHERE id = ${command.id}`
      return answer
    },
    { name: 'updateNote' },
  )
  const operation = DBOS.registerWorkflow(async (envelope) => updateNote(envelope.commands[0]), { name: 'operation' })
  DBOS.setConfig({
    name: 'notes',
    systemDatabaseUrl: url,
    systemDatabasePoolSize: 16,
    runAdminServer: false,
    logLevel: 'error',
  })
  await DBOS.launch()

  return {
    seed: tables.seed,
    apply: (envelope) => DBOS.withNextWorkflowID(envelope.operationId, () => operation(envelope)),
    records: tables.records,
    operations: async () =>
      (await DBOS.listWorkflows({ status: 'SUCCESS', loadInput: false, loadOutput: false })).length,
    close: () => DBOS.shutdown().then(tables.close),
  }
}
