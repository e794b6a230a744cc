import { alternatives, choicesOf, type JsonSchema, propertiesOf } from '../../src/json/schema.ts'
import type { FormatSummary, SchemaDocument } from '../../src/output/built-in-formats.ts'
import { jsonSchemaOf } from '../../src/protocol/schema.ts'
import { callerFormat, healthFormat } from '../../src/surfaces/http/host-routes.ts'
import { anchorOf, code, literal, page, table } from './markdown.ts'
import { printed } from './program.ts'

type Described = Pick<FormatSummary, 'address' | 'version' | 'kind'> & { description?: string; schema: JsonSchema }

/** For each object's schema as text, a link to the first place that lists its members. */
type Places = Map<string, string>

export async function formatsPage(): Promise<string> {
  const formats = await described()
  const places: Places = new Map(formats.toReversed().map(({ address, schema }) => [keyOf(schema), linkTo(address)]))
  return page(
    'Formats',
    'The `data` of every built-in format. Those that start with `task` are what a collection and a query get, here in the\n' +
      '[`tasks` example](../../examples/tasks/app.ts). `tasks schema ADDRESS` prints the JSON Schema of any but the\n' +
      "host's two `waybill.*`, and [versioned output](../output.md) explains envelopes and pins.",
    '`?` marks a member that may be absent, and `[]` the elements of an array. Members may be added without a new\n' +
      'version, so ignore those that you do not know.',
    table(
      ['Address', 'Version', '`envelope_kind`', 'Holds'],
      formats.map(({ address, version, kind, description }) => [
        linkTo(address),
        version,
        code(kind),
        literal(description),
      ]),
    ),
    ...formats.flatMap(({ address, schema }) => {
      const rows = rowsOf(schema, schema, '', address, places)
      const lead = schema.type === 'object' && rows.length > 0 ? '' : `Type: ${typeOf(schema, schema)}.`
      return [`## ${address}`, lead, table(['Member', 'Type', 'Note'], rows)]
    }),
  )
}

async function described(): Promise<Described[]> {
  const dataOf = async <T>(command: string): Promise<T> => JSON.parse(await printed([command, '-F', 'json'])).data
  const { formats } = await dataOf<SchemaDocument>('schema')
  return [
    ...(await dataOf<FormatSummary[]>('formats')).map((each) => ({
      ...each,
      schema: formats[each.address]?.schema as JsonSchema,
    })),
    ...[healthFormat, callerFormat].map((each) => ({ ...each, schema: jsonSchemaOf(each.schema, 'output') })),
  ]
}

/** A row for each member at any depth. A large object that is listed elsewhere gets a link in place of its rows. */
function rowsOf(schema: JsonSchema, root: JsonSchema, path: string, address: string, places: Places): string[][] {
  if (isSchema(schema.items)) return rowsOf(schema.items, root, `${path}[]`, address, places)
  const options = alternatives(schema, root)
  return [...propertiesOf(schema, root)].flatMap(([name, child]) => {
    const place = path ? `${path}.${name}` : name
    const isRequired = options.every((option) => option.type === 'null' || option.required?.includes(name))
    const row = [code(place + (isRequired ? '' : '?')), typeOf(child, root), literal(child.description)]
    const element = isSchema(child.items) ? child.items : child
    const listed = places.get(keyOf(element))
    if (propertiesOf(element, root).size < 4) return [row, ...rowsOf(child, root, place, address, places)]
    if (listed) return [row.with(2, `As ${listed}. ${row[2]}`.trim())]
    places.set(keyOf(element), `${code(place)} in ${linkTo(address)}`)
    return [row, ...rowsOf(child, root, place, address, places)]
  })
}

function typeOf(schema: JsonSchema, root: JsonSchema): string {
  const nameOf = (option: JsonSchema): string =>
    choicesOf(option)
      ?.map((choice) => code(JSON.stringify(choice)))
      .join(', ') ?? (isSchema(option.items) ? `array of ${typeOf(option.items, root)}` : String(option.type ?? 'any'))
  return [...new Set(alternatives(schema, root).map(nameOf))].join(' or ')
}

const isSchema = (value: unknown): value is JsonSchema => typeof value === 'object' && value !== null
const keyOf = ({ properties, required }: JsonSchema): string => JSON.stringify([properties, required])
const linkTo = (address: string): string => `[${code(address)}](#${anchorOf(address)})`
