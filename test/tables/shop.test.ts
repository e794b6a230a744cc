import { expect, test } from 'vitest'
import { bundle, run } from '../support/process.ts'
import { emptyDatabase, engines } from './databases.ts'
import { tellRefundStory } from './refund-story.ts'

const seed = await bundle('examples/shop/seed.ts')

test.each(engines)(
  'on $name, a small refund applies, a large one waits for a person, and each is paid once',
  async ({ engine }) => {
    const store = await emptyDatabase(engine)
    expect((await run(seed, [store])).code).toBe(0)
    await tellRefundStory(store, { small: '1', large: '2' })
  },
)
