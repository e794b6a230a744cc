import { admits, alternatives, type JsonSchema, placedAt, propertiesOf } from '../../json/schema.ts'
import { shape } from '../../json/shapes.ts'
import { formatAt } from '../../output/envelope.ts'
import { envelopeSchemas } from '../../output/envelope-schemas.ts'
import type { Format } from '../../output/format.ts'
import type { Catalogue } from '../../output/service.ts'
import { codes } from '../../protocol/codes.ts'
import { envelopeMembers, operationEnvelopeSchema } from '../../protocol/operation.ts'
import { jsonSchemaOf } from '../../protocol/schema.ts'
import { type Routed, servedActions } from './action-routes.ts'
import { callerFormat, healthFormat } from './host-routes.ts'
import { carriageOf } from './input.ts'

type Part = Record<string, unknown>

const json = (schema: JsonSchema): Part => ({ 'application/json': { schema } })
const header = (name: string, description: string, schema = shape.string(), required = false): Part => ({
  name,
  in: 'header',
  description,
  required,
  schema,
})

/** The named schemas of a document. Each is written once, with its own references moved along. */
class Components {
  readonly schemas: Record<string, JsonSchema> = {}

  ref(name: string, schema: JsonSchema): JsonSchema {
    this.schemas[name] ??= placedAt(schema, `/components/schemas/${name}`)
    return { $ref: `#/components/schemas/${name}` }
  }

  format({ address, schema, description }: Format): JsonSchema {
    return this.ref(address, { description, ...jsonSchemaOf(schema, 'output') })
  }

  /** The full envelope around a format. */
  envelope(format: Format): JsonSchema {
    const success = envelopeSchemas().envelope.oneOf?.[0] as JsonSchema
    const own = shape.object({ format: { type: 'string', const: format.address }, data: this.format(format) })
    return { allOf: [this.ref('Result', success), own] }
  }
}

/** The OpenAPI 3.1 document of everything that HTTP serves. */
export function openApiOf(catalogue: Catalogue, basePath = ''): Part {
  const components = new Components()
  const actions = servedActions(catalogue)
  const paths: Record<string, Part> = {}
  for (const action of actions) {
    const path = action.route.path.replace(/:(\w+)/g, '{$1}')
    paths[path] = { ...paths[path], [action.route.method.toLowerCase()]: operationOf(action, catalogue, components) }
  }
  const own = (operationId: string, format: Format): Part => ({
    operationId,
    summary: format.description,
    tags: ['host'],
    responses: responses(json(components.envelope(format))),
  })
  paths['/actions/{action}'] = { post: anyAction(actions) }
  paths['/whoami'] = { get: own('host:whoami', callerFormat) }
  paths['/healthz'] = { get: { ...own('host:health', healthFormat), security: [] } }

  const error = components.ref('Error', envelopeSchemas().envelope.oneOf?.[1] as JsonSchema)
  return {
    openapi: '3.1.0',
    info: { title: catalogue.name, version: catalogue.version, description: catalogue.description },
    servers: [{ url: basePath || '/' }],
    security: [{ bearer: [] }],
    paths,
    components: {
      securitySchemes: { bearer: { type: 'http', scheme: 'bearer' } },
      responses: { Error: { description: errorTable(catalogue), content: json(error) } },
      parameters: { FormatVersion: header('Format-Version', 'Pins: N, or ADDRESS=N, parted by commas.') },
      schemas: components.schemas,
    },
  }
}

function operationOf(action: Routed, catalogue: Catalogue, components: Components): Part {
  const { parameters = [], requestBody } = requestOf(action, components)
  const primary = formatAt(catalogue, action.formats[0] as string)
  const results = action.formatsFor ? action.formats.map((address) => formatAt(catalogue, address)) : [primary]
  const envelopes = results.map((format) => components.envelope(format))
  const description = `Events whose id is a tx, and whose data is {format, version, data} around ${components.format(primary).$ref}.`
  const resume = header('Last-Event-ID', 'Start after this tx. It outranks since.')
  return {
    operationId: action.name,
    summary: action.description,
    ...(action.command?.codes.length && { description: `Its own refusals: ${action.command.codes.join(', ')}.` }),
    tags: [action.name.split('.')[0]],
    parameters: [...parameters, ...(action.streams ? [resume] : []), { $ref: '#/components/parameters/FormatVersion' }],
    requestBody,
    responses: responses(
      action.streams
        ? { 'text/event-stream': { schema: shape.string(description) } }
        : json(envelopes.length > 1 ? { oneOf: envelopes } : (envelopes[0] as JsonSchema)),
    ),
  }
}

function requestOf(action: Routed, components: Components): { parameters?: Part[]; requestBody?: Part } {
  const key = (required: boolean): Part =>
    header('Idempotency-Key', 'The operation id. Send the same one to retry.', envelopeMembers.operationId, required)
  const body = (schema: JsonSchema, required = true): Part => ({ required, content: json(schema) })
  const { mode, intent, target } = envelopeMembers
  if (action.command) {
    const command = components.ref(`${action.name}.command-members`, action.command.members())
    const frame = shape.object({ command, 'mode?': mode, 'intent?': intent, 'target?': target })
    return { parameters: [key(true)], requestBody: body({ ...frame, additionalProperties: false }) }
  }
  const carriage = carriageOf(action)
  const input = action.input()
  const parameters = parametersOf(action, components)
  if (carriage === 'query') return { parameters }
  if (carriage === 'document') {
    const document = { ...input.properties?.body }
    if (action.name === 'apply') {
      const command = { ...shape.object({ kind: shape.string() }), additionalProperties: true }
      document.anyOf = [components.ref('OperationEnvelope', operationEnvelopeSchema), shape.array(command), command]
    }
    return {
      parameters: [...parameters.filter(({ name }) => name !== 'body'), key(false)],
      requestBody: body(document),
    }
  }
  const inPath = parameters.filter((each) => each.in === 'path')
  const inBody = (name: string): boolean => !inPath.some((each) => each.name === name)
  const properties = Object.fromEntries(Object.entries(input.properties ?? {}).filter(([name]) => inBody(name)))
  const required = input.required?.filter((name) => inBody(name) && name !== 'operationId')
  return {
    parameters: properties.operationId ? [...inPath, key(false)] : inPath,
    requestBody: body({ type: 'object', properties, required, additionalProperties: false }, false),
  }
}

/** Each member of an input as a parameter of the path or the query. One that holds objects is sent as JSON. */
function parametersOf(action: Routed, components: Components): Part[] {
  const input = action.input()
  const placed = `${action.name}.input-members`
  const segments = action.route.path.split('/')
  const holdsObjects = (schema: JsonSchema): boolean =>
    alternatives(schema, input).some(
      (option) =>
        admits(option, 'object') ||
        (typeof option.items === 'object' &&
          alternatives(option.items, input).some((item) => admits(item, 'object') || admits(item, 'array'))),
    )
  return [...propertiesOf(input)].map(([name, member]) => {
    const schema = placedAt(member, `/components/schemas/${placed}`)
    if (JSON.stringify(schema).includes('"$ref"')) components.ref(placed, input)
    const inPath = segments.includes(`:${name}`)
    return {
      name,
      in: inPath ? 'path' : 'query',
      description: member.description,
      required: inPath || (input.required?.includes(name) ?? false),
      ...(holdsObjects(member) ? { content: json(schema) } : { schema }),
    }
  })
}

function anyAction(actions: readonly Routed[]): Part {
  const names = actions.filter((action) => !action.streams).map((action) => action.name)
  return {
    operationId: 'host:call',
    summary: 'Run any action, with its whole input as the body.',
    tags: ['host'],
    parameters: [{ name: 'action', in: 'path', required: true, schema: shape.choice(names) }],
    requestBody: { content: json(shape.anyObject) },
    responses: responses(json({ $ref: '#/components/schemas/Result' })),
  }
}

function responses(content: Part): Part {
  const error = { $ref: '#/components/responses/Error' }
  return { 200: { description: 'Done, replayed, or a dry run that passed.', content }, '4XX': error, '5XX': error }
}

function errorTable(catalogue: Catalogue): string {
  const rows = [
    ...Object.entries(codes).map(([code, { status, meaning }]) => `| \`${code}\` | ${status} | ${meaning} |`),
    ...[...catalogue.codes].map(([code, meaning]) => `| \`${code}\` | 422 | ${meaning.replace(/\s+/g, ' ')} |`),
  ]
  return ['A refusal or a fault.', '', '| `data.code` | Status | |', '|---|---|---|', ...rows].join('\n')
}
