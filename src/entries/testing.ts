export { type Accepted, type Attempt, type Expected, given, type Scenario } from '../testing/scenario.ts'
export type { ExpectedChanges, GivenRecords } from '../testing/scenario-terms.ts'
