import type { CommitSummary } from '../../protocol/commit.ts'

export interface Bar {
  /** Milliseconds since 1970. */
  from: number
  agents: number
  people: number
}

export interface Activity {
  /** How long a bar is, in words. */
  step: string
  bars: Bar[]
}

const barCount = 48
const minute = 60_000
const day = 1440 * minute
const steps: [name: string, ms: number][] = [
  ['10 seconds', 10_000],
  ['minute', minute],
  ['5 minutes', 5 * minute],
  ['15 minutes', 15 * minute],
  ['hour', 60 * minute],
  ['3 hours', 180 * minute],
  ['6 hours', 360 * minute],
  ['day', day],
  ['week', 7 * day],
  ['30 days', 30 * day],
]
const longestStep: [string, number] = ['10 years', 3650 * day]

/** Counts one or more commits into bars that end with the newest, at the finest step that holds them all. */
export function activityOf(commits: readonly Pick<CommitSummary, 'time' | 'agent' | 'client'>[]): Activity {
  const times = commits.map(({ time }) => Date.parse(time))
  const [oldest, newest] = [Math.min(...times), Math.max(...times)]
  const [step, ms] = steps.find(([, ms]) => newest - oldest <= ms * (barCount - 1)) ?? longestStep
  const first = Math.floor(newest / ms) - barCount + 1
  const bars = Array.from({ length: barCount }, (_, at) => ({ from: (first + at) * ms, agents: 0, people: 0 }))
  for (const { time, agent, client } of commits) {
    const bar = bars[Math.floor(Date.parse(time) / ms) - first] as Bar
    bar[(agent ?? client) ? 'agents' : 'people']++
  }
  return { step, bars }
}
