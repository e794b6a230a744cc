import { buffer } from 'node:stream/consumers'
import { type JsonObject, member, setMember } from '../../json/value.ts'
import { WaybillError } from '../../protocol/failure.ts'
import { quoted } from '../../protocol/refusal.ts'
import type { Schema } from '../../protocol/schema.ts'
import type { Word } from './arguments.ts'
import type { Flag } from './flags.ts'
import type { CliProcess } from './process.ts'

/** Puts the words into the members that are given by position, and says whether stdin was read for a `-`. */
export async function placeWords(
  values: JsonObject,
  words: readonly Word[],
  positionals: readonly Flag[],
  process: CliProcess,
): Promise<boolean> {
  const extra = positionals.at(-1)?.kind === 'list' ? undefined : words[positionals.length]
  if (extra) throw new WaybillError('usage', `Unexpected argument ${quoted(extra.text)}.`)
  let piped = false
  for (const [index, flag] of positionals.entries()) {
    const rest = words.slice(index)
    if (!rest[0]) {
      if (flag.required) throw new WaybillError('usage', `The argument <${flag.name}> is missing.`)
    } else if (flag.kind === 'list') {
      const dash = rest.find(({ text, literal }) => text === '-' && !literal)
      if (dash && rest.some((word) => word !== dash && word.text === '-' && !word.literal)) {
        throw new WaybillError('usage', 'Stdin can be read once. Give one "-".')
      }
      const ids = dash ? await readIds(process) : []
      piped = dash !== undefined
      setMember(
        values,
        flag.member,
        rest.flatMap((word) => (word === dash ? ids : word.text)),
      )
    } else setMember(values, flag.member, rest[0].text)
  }
  return piped
}

async function readIds({ stdin }: CliProcess): Promise<string[]> {
  const bytes = await buffer(stdin)
  const text = new TextDecoder().decode(bytes)
  if (/[\0\ufffd]/.test(text)) {
    throw new WaybillError('usage', 'The ids on stdin are not UTF-8. If they are UTF-16, save them as UTF-8.')
  }
  return text
    .split('\n')
    .map((line) => line.trim())
    .filter(Boolean)
}

/** What the schema makes of the values. Throws `usage`, naming each flag as its user wrote it. */
export async function validated(
  schema: Schema,
  values: JsonObject,
  flags: readonly Flag[],
  positionals: readonly Flag[] = [],
): Promise<JsonObject> {
  const result = await schema['~standard'].validate(values)
  if (!result.issues) return result.value as JsonObject
  const sentences = result.issues.slice(0, 10).map(({ path = [], message }) => {
    const [first, ...deeper] = Array.from(path, (step) => String(typeof step === 'object' ? step.key : step))
    const sentence = message.replace(/\.?$/, '.')
    const flag = [...positionals, ...flags].find((each) => each.member === first)
    if (!flag) return `${first === undefined ? '' : `${[first, ...deeper].join('/')}: `}${sentence}`
    const name = positionals.includes(flag) ? `<${flag.name}>` : `--${flag.name}`
    if (member(values, flag.member) === undefined && flag.required) return `${name} is required.`
    return `${[name, ...deeper].join('/')}: ${sentence}`
  })
  throw new WaybillError('usage', sentences.join(' '))
}
