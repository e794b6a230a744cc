export { type Envelope, type ReadError, type ReaderCode, ReadFailure } from '../output/reader/envelope.ts'
export type { Expected, Received } from '../output/reader/expected.ts'
export { type Departure, type LintReport, lintCommand } from '../output/reader/lint.ts'
export {
  type CommandOptions,
  type Reading,
  type ReadOptions,
  readCommand,
  readOutput,
  streamCommand,
  streamOutput,
} from '../output/reader/read.ts'
export type { Source } from '../output/reader/source.ts'
