import { alternatives, choicesOf, type JsonSchema, propertiesOf } from '../../../json/schema.ts'
import type { Section } from '../../../output/built-in-formats.ts'
import type { ActionDescription, CollectionDescription } from '../../../protocol/action.ts'
import { envelopeFormat } from '../../../protocol/operation.ts'
import { type Application, variableOf } from './application.ts'

/** An agent reads all of a briefing, so beyond this the collections are only named. */
const mostDescribed = 12

/** What an agent must know to read and write an application's records. */
export function appSections({ name }: Application, actions: readonly ActionDescription[]): Section[] {
  const collections = [
    ...new Map(actions.flatMap(({ collection: each }) => (each ? [[each.name, each]] : []))).values(),
  ]
  const { subject = 'SUBJECT', guard = 'revision' } = collections[0] ?? {}
  const envelope = `{"format":"${envelopeFormat}","operationId":ID,"mode":"apply","by":{"person":P,"agent":{"name":A}},"commands":[{"kind":KIND,...}]}`
  const reading = [
    `\`${name} ${subject} show ID\` gives a record with its ${guard}, which a change to it must give back.`,
    `\`${name} ${subject} list\` gives a page. Narrow it with --where FIELD=VALUE (or != >= <= ~), --search, --order and --fields; follow \`next\` with --cursor.`,
    `The store is --store, $${variableOf(name, 'STORE')} or the nearest .${name}/store.db.`,
  ]
  const writing = [
    'Say who you are on every write: --agent NAME --session ID, and why: --intent TEXT.',
    'Give each change a new --operation-id (a UUID). If you do not know whether it landed, send exactly the same again: it is applied once.',
    `Read first, then write ID@${guard.toUpperCase()} or --expected-${guard}. On a conflict, read again and decide again; never guess a ${guard}.`,
    'Give fields as --field VALUE, again for each element of an array, and remove one with --clear FIELD.',
    '--dry-run shows the changes and writes nothing. On mode-not-allowed, send it with --propose for a person to accept.',
    'A refusal wrote nothing. `data.answer` has each `code`, `pointer` and `fix`; mend it and send it under the same id.',
    `For several commands, all or nothing, pipe to \`${name} apply -\`: ${envelope}. \`${name} schema KIND\` gives a kind's members.`,
    `\`${name} undo OPERATION\` takes a change back.`,
  ]
  const records =
    collections.length > mostDescribed ? [collections.map((each) => each.name).join(', ')] : collections.map(recordLine)
  return [
    { title: 'Records', lines: records },
    { title: 'Reading', lines: reading },
    { title: 'Writing', lines: writing },
  ]
}

function recordLine({ name, subject, record }: CollectionDescription): string {
  const root = record()
  const options = alternatives(root, root)
  const fields = [...propertiesOf(root)].map(([field, schema]) => {
    const optional = options.every((option) => option.required?.includes(field)) ? '' : '?'
    return `${field}${optional}: ${typeText(schema, root, 2)}`
  })
  return `${subject} (in ${name}): ${fields.join(', ')}`
}

function typeText(schema: JsonSchema, root: JsonSchema, depth: number): string {
  const texts = alternatives(schema, root).flatMap((option) => {
    const { type = 'any', items } = option
    if (type === 'array' && typeof items === 'object' && depth > 0) return `${typeText(items, root, depth - 1)}[]`
    return choicesOf(option)?.map((choice) => JSON.stringify(choice)) ?? type
  })
  return [...new Set(texts)].join('|')
}
