import { nearest } from '../../../json/nearest.ts'
import { shape } from '../../../json/shapes.ts'
import type { FormatSummary, SchemaDocument } from '../../../output/built-in-formats.ts'
import { errorVersion } from '../../../output/envelope.ts'
import { envelopeSchemas } from '../../../output/envelope-schemas.ts'
import { defineFormat, type Format, servedAt } from '../../../output/format.ts'
import { checkPins, parsePins } from '../../../output/pins.ts'
import { WaybillError } from '../../../protocol/failure.ts'
import { quoted } from '../../../protocol/refusal.ts'
import { jsonSchemaOf, plainSchema } from '../../../protocol/schema.ts'
import { commandLine } from '../../../protocol/shell.ts'
import type { Cli } from '../cli.ts'
import { signatureOf } from '../flags.ts'

/** `error` is announced like any format, though its address is one that no author may define. */
const errorFormat: Format = {
  ...defineFormat({ address: 'program.error', version: errorVersion, schema: plainSchema(() => shape.any) }),
  address: 'error',
  kind: 'error',
  description: 'Why a command failed. It only ever grows.',
  schema: plainSchema(() => envelopeSchemas().error),
}

export function formatList(cli: Cli): FormatSummary[] {
  const commands = [...cli.commands.values()]
  return [...cli.formats.values(), errorFormat].map((format) => ({
    address: format.address,
    version: format.version,
    kind: format.kind,
    description: format.description ?? '',
    served: [format, ...format.older].map(({ version }) => version),
    deprecated: [format, ...format.older]
      .filter(({ deprecated }) => deprecated !== undefined)
      .map(({ version }) => version),
    encodings: format.lines ? ['json', 'lines'] : ['json'],
    negotiable: format !== errorFormat,
    commands: commands.filter(({ formats }) => formats?.includes(format)).map(({ name }) => name),
    opaque: format.opaque ?? [],
    open_enums: format.openEnums ?? [],
  }))
}

/** Every schema, or those of one command, or that of one format: `ADDRESS` or `ADDRESS=N`. */
export function schemaDocument(cli: Cli, name: string | undefined): SchemaDocument {
  const formats = [...cli.formats.values(), errorFormat]
  if (!name) {
    const more = Object.fromEntries([...(cli.schemas ?? [])].map(([key, build]) => [key, build()]))
    return { formats: schemasOf(formats), inputs: { ...cli.contract().inputs, ...more }, envelopes: envelopeSchemas() }
  }
  const command = cli.commands.get(name)
  const input = cli.schemas?.get(name)?.() ?? (command && signatureOf(cli, command).schema)
  if (input) return { formats: schemasOf(command?.formats ?? []), inputs: { [name]: input }, envelopes: {} }
  const format = formats.find(({ address }) => address === name.split('=', 1)[0])
  if (!format) throw unknownName(cli, name)
  const versions = checkPins(name === format.address ? [] : parsePins([name]), [format], format)
  return { formats: schemasOf([format], versions.get(format.address)), inputs: {}, envelopes: {} }
}

function schemasOf(formats: readonly Format[], wanted?: number): SchemaDocument['formats'] {
  return Object.fromEntries(
    formats.map((format) => {
      const { version, schema } = servedAt(format, wanted)
      return [format.address, { version, schema: jsonSchemaOf(schema, 'output', `The format "${format.address}"`) }]
    }),
  )
}

function unknownName(cli: Cli, name: string): WaybillError {
  const meant = nearest(name, [...cli.formats.keys(), ...cli.commands.keys()])
  const message = `No format or command is named ${quoted(name)}.${meant ? ` Did you mean "${meant}"?` : ''}`
  const remediation = [{ command: commandLine(cli.name, 'formats'), description: 'List the formats.' }]
  return new WaybillError('usage', message, { remediation })
}
