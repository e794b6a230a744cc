import { expect, onTestFinished, test } from 'vitest'
import { findPostgres, sql, startCluster } from '../support/postgres.ts'
import { startProxy } from './proxy.ts'

test.skipIf(!findPostgres())('a cut before COMMIT keeps nothing, and one after it loses only the answer', async () => {
  const cluster = await startCluster({ fsync: 'off' })
  const proxy = await startProxy(cluster.url)
  onTestFinished(() => {
    proxy.close()
    return cluster.destroy()
  })
  await sql(proxy.url, 'CREATE TABLE kept (moment text)')

  for (const moment of ['before', 'after'] as const) {
    const cut = proxy.cutAtCommit(moment)
    await expect(sql(proxy.url, `BEGIN; INSERT INTO kept VALUES ('${moment}'); COMMIT`)).rejects.toThrow(/terminated/)
    await cut
  }
  expect(await sql(proxy.url, 'SELECT moment FROM kept')).toEqual([{ moment: 'after' }])
})
