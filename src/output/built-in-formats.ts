import type { JsonSchema } from '../json/schema.ts'
import { shape } from '../json/shapes.ts'
import type { Hint } from '../protocol/outcome.ts'
import { plainSchema } from '../protocol/schema.ts'
import { defineFormat, type Format } from './format.ts'

/** One finding of `doctor`. */
export interface Check {
  name: string
  status: 'pass' | 'warn' | 'fail'
  detail: string
  remediation?: Hint
}

/** One part of the briefing that `prime` gives. */
export interface Section {
  title: string
  lines: readonly string[]
}

export interface Briefing {
  name: string
  version: string
  description: string
  sections: readonly Section[]
}

export interface FormatSummary {
  address: string
  version: number
  kind: string
  description: string
  served: number[]
  deprecated: number[]
  encodings: string[]
  negotiable: boolean
  commands: string[]
  opaque: readonly string[]
  open_enums: readonly string[]
}

export interface SchemaDocument {
  formats: Record<string, { version: number; schema: JsonSchema }>
  inputs: Record<string, JsonSchema>
  envelopes: Record<string, JsonSchema>
}

export const shells = ['bash', 'zsh', 'fish'] as const

const { object, array, string, integer, boolean, choice, anyObject } = shape
const recordOf = (value: JsonSchema): JsonSchema => ({ type: 'object', additionalProperties: value })

export const hintShape = (): JsonSchema => object({ command: string('Runnable as written.'), description: string() })

export const versionFormat = defineFormat({
  address: 'program.version',
  version: 1,
  kind: 'version',
  description: "The program's name and version.",
  schema: plainSchema<{ name: string; version: string }>(() => object({ name: string(), version: string() })),
  text: ({ name, version }) => `${name} ${version}`,
})

export const emptyFormat = defineFormat({
  address: 'program.empty',
  version: 1,
  kind: 'empty',
  description: 'What the envelope holds when a command has no result.',
  schema: plainSchema<Record<string, never>>(() => object({})),
})

export const examplesFormat = defineFormat({
  address: 'program.example_list',
  version: 1,
  kind: 'examples',
  description: 'Commands that can be run as written.',
  schema: plainSchema<readonly Hint[]>(() => array(hintShape())),
})

export const doctorFormat = defineFormat({
  address: 'program.diagnosis',
  version: 1,
  kind: 'doctor',
  description: 'The checks of the set-up.',
  schema: plainSchema<{ healthy: boolean; checks: readonly Check[] }>(() => {
    const status = choice(['pass', 'warn', 'fail'])
    const check = object({ name: string(), status, detail: string(), 'remediation?': hintShape() })
    return object({ healthy: boolean('No check failed.'), checks: array(check) })
  }),
})

export const primeFormat = defineFormat({
  address: 'program.briefing',
  version: 1,
  kind: 'prime',
  description: 'What an agent needs to know to use the program.',
  schema: plainSchema<Briefing>(() => {
    const sections = array(object({ title: string(), lines: array(string()) }))
    return object({ name: string(), version: string(), description: string(), sections })
  }),
  text: ({ name, version, description, sections }) =>
    [
      `# ${name} ${version}`,
      ...(description ? [description] : []),
      ...sections.map(({ title, lines }) => [`## ${title}`, ...lines.map((line) => `- ${line}`)].join('\n')),
    ].join('\n\n'),
})

export const formatListFormat = defineFormat({
  address: 'program.format_list',
  version: 1,
  description: 'The formats that the program emits.',
  schema: plainSchema<FormatSummary[]>(() =>
    array(
      object({
        address: string(),
        version: integer('The current version.'),
        kind: string('Its `envelope_kind`.'),
        description: string(),
        served: array(integer(), 'Newest first.'),
        deprecated: array(integer()),
        encodings: array(string()),
        negotiable: boolean('It can be pinned.'),
        commands: array(string(), 'The commands that can emit it.'),
        opaque: array(string(), 'Pointers to parts that carry a version of their own.'),
        open_enums: array(string(), 'Pointers to enums that may gain values.'),
      }),
    ),
  ),
})

export const schemaFormat = defineFormat({
  address: 'program.schema_document',
  version: 1,
  kind: 'schema_doc',
  description: "JSON Schemas of the program's formats, inputs and envelopes.",
  alwaysJson: true,
  schema: plainSchema<SchemaDocument>(() =>
    object({
      formats: recordOf(object({ version: integer(), schema: anyObject })),
      inputs: recordOf(anyObject),
      envelopes: recordOf(anyObject),
    }),
  ),
})

export const scriptFormat = defineFormat({
  address: 'program.completion_script',
  version: 1,
  description: 'A script that a shell loads to complete commands and flags.',
  schema: plainSchema<{ shell: string; script: string }>(() => object({ shell: string(), script: string() })),
  text: ({ script }) => script,
})

export const builtInFormats: readonly Format[] = [
  versionFormat,
  emptyFormat,
  examplesFormat,
  doctorFormat,
  primeFormat,
  formatListFormat,
  schemaFormat,
  scriptFormat,
]
