export type { Check, Section } from '../output/built-in-formats.ts'
export type { Contract } from '../output/compat/lock.ts'
export type { OutputEnvelope, OutputRecord } from '../output/envelope.ts'
export { envelopeSchemas } from '../output/envelope-schemas.ts'
export { type DataOf, defineFormat, type Format, type FormatDefinition } from '../output/format.ts'
export { DefinitionError, WaybillError } from '../protocol/failure.ts'
export type { ErrorData, Hint, Outcome, Warning } from '../protocol/outcome.ts'
export { commandLine } from '../protocol/shell.ts'
export { type Cli, type CliDefinition, defineCli } from '../surfaces/cli/cli.ts'
export {
  type CliCommand,
  type CliContext,
  type CliResult,
  defineCliCommand,
  type Surroundings,
} from '../surfaces/cli/command.ts'
export {
  type AdaptedAction,
  type AdapterOptions,
  adaptCommander,
  type CommanderAdapter,
} from '../surfaces/cli/commander.ts'
export type { OutputMode } from '../surfaces/cli/output-options.ts'
export { definePlugin, type PluginDefinition } from '../surfaces/cli/plugin.ts'
export type { CliProcess } from '../surfaces/cli/process.ts'
export { runCli } from '../surfaces/cli/run.ts'
export type { View } from '../surfaces/cli/text/view.ts'
