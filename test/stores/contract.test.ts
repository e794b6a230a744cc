import { describe, test } from 'vitest'
import { openStore, storeContract } from 'waybill/store'
import { stores } from '../support/stores.ts'

describe.each(stores)('$name', ({ location }) => {
  storeContract({ test, location, open: openStore })
})
