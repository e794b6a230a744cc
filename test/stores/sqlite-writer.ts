import { openSqliteStore } from 'waybill/store'
import { appending, logged, nothing, record } from '../../src/testing/store-contract-rows.ts'

/** Appends entries to the log of a file. Given `until-another`, it writes without rest until someone else has. */
const [file, turns, length = '0'] = process.argv.slice(2)
const store = openSqliteStore(file)
try {
  for (let done = 0, mine = 0, isAlone = true; turns === 'until-another' ? isAlone : done < Number(turns); done++) {
    await store.write('main', nothing, async (turn) => {
      const { tx } = await turn.head()
      isAlone = tx === mine
      mine = tx + 1
      const data = JSON.stringify('x'.repeat(Number(length)))
      await turn.save({ records: [record(`r${mine}`, { data })], ...appending(logged(mine)) })
    })
  }
} catch (error) {
  console.log(error.code, error.message)
  process.exitCode = 3
}
await store.close()
