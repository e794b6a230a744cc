import type { JsonObject } from '../../json/value.ts'
import type { Publisher } from '../../output/envelope.ts'
import { WaybillError } from '../../protocol/failure.ts'
import { jsonSchemaOf } from '../../protocol/schema.ts'
import { commandLine } from '../../protocol/shell.ts'
import { decoded, readArguments } from './arguments.ts'
import { versionCommand } from './built-ins/commands.ts'
import type { Cli } from './cli.ts'
import type { CliCommand } from './command.ts'
import { globalFlags, outputFlags, signatureOf } from './flags.ts'
import { placeWords, validated } from './input.ts'
import { perform } from './perform.ts'
import type { CliProcess } from './process.ts'
import { findRoute, type Route, whyLost } from './route.ts'
import { type Run, supervise } from './supervise.ts'

/** Runs the command that `process.argv` names, and sets and gives the exit code. It never rejects. */
export function runCli(cli: Cli, process: CliProcess): Promise<number> {
  return supervise(cli, process, async (run) => {
    const args = process.argv.slice(2)
    const route = findRoute(cli, args[0] === 'help' ? [...args.slice(1), '--help'] : args)
    run.flags = route.loose.values.output
    run.helpCommand = commandLine(cli.name, ...route.path, '--help')
    if (route.command?.passThrough) return passThrough(cli, route.command, route, run)
    return route.command ? invoke(cli, route.command, route, run) : answerBare(cli, route, run)
  })
}

/** Reports why a program could not be put together, in the output mode that was asked for. */
export function failToStart(
  { name, version }: Omit<Publisher, 'formats'>,
  process: CliProcess,
  thrown: unknown,
): Promise<number> {
  return supervise({ name, version, formats: new Map() }, process, async (run) => {
    run.flags = readArguments(process.argv.slice(2), outputFlags).values.output
    throw thrown
  })
}

async function invoke(cli: Cli, command: CliCommand, { path, before, after }: Route, run: Run): Promise<number> {
  const { input: schema, schema: root, flags, positionals } = signatureOf(cli, command)
  const { values, words, mistakes } = readArguments([...before, ...after], flags)
  run.flags = values.output
  if (values.output.help) return showHelp(cli, path, run)
  if (mistakes[0]) throw new WaybillError('usage', mistakes[0].message)
  const globals = await globalValues(cli, values.globals)
  const piped = await placeWords(values.input, words, positionals, run.process)
  const input = schema ? await validated(schema, decoded(values.input, root), flags, positionals) : {}
  return perform(run, command, { input, globals, piped })
}

/** The output flags count wherever they are, so that a pin is never silently handed to what ignores it. */
async function passThrough(cli: Cli, command: CliCommand, { before, after }: Route, run: Run): Promise<number> {
  const { values } = readArguments(before, globalFlags(cli))
  const { json, format, formatVersion } = run.flags
  const isOurs = format === values.output.format || /^(json|text)(-pretty)?$/.test(format ?? '')
  run.flags = { json, formatVersion, format: isOurs ? format : undefined }
  return perform(run, command, { input: { args: after }, globals: await globalValues(cli, values.globals) })
}

/** With no command there is `--version`, help, or a mistake. */
async function answerBare(cli: Cli, route: Route, run: Run): Promise<number> {
  const { values, words, mistakes } = route.loose
  const clean = words.length === route.path.length && mistakes.length === 0
  if (clean && values.output.version) return perform(run, versionCommand(cli), { input: {} })
  if (clean && values.output.help) return showHelp(cli, route.path, run)
  if (!clean || run.options().mode !== 'text') throw new WaybillError('usage', whyLost(cli, route))
  run.process.stderr.write(await helpText(cli, route.path, run))
  return 2
}

async function globalValues(cli: Cli, given: JsonObject): Promise<JsonObject> {
  if (!cli.globals) return {}
  return validated(cli.globals, decoded(given, jsonSchemaOf(cli.globals, 'input')), globalFlags(cli))
}

async function showHelp(cli: Cli, path: readonly string[], run: Run): Promise<number> {
  await run.stdout.write(await helpText(cli, path, run))
  return 0
}

async function helpText(cli: Cli, path: readonly string[], run: Run): Promise<string> {
  const { helpFor } = await import('./help.ts')
  return helpFor(cli, path, run.process.stdout.columns || 100)
}
