import { parseArgs } from 'node:util'
import { decodeString, decodeStrings } from '../../json/decode.ts'
import { nearest } from '../../json/nearest.ts'
import { admits, alternatives, childSchemas, type JsonSchema, typeOf } from '../../json/schema.ts'
import { type Json, type JsonObject, member, setMember } from '../../json/value.ts'
import { quoted } from '../../protocol/refusal.ts'
import type { Flag } from './flags.ts'

/** A positional argument. It is `literal` if it came after `--`. */
export interface Word {
  text: string
  index: number
  literal: boolean
}

export interface Arguments {
  values: Record<Flag['owner'], JsonObject>
  words: Word[]
  /** Reading goes on past a mistake, so that it can be reported in the output mode that was asked for. */
  mistakes: { index: number; message: string }[]
}

type Token = NonNullable<ReturnType<typeof parseArgs>['tokens']>[number]
type OptionToken = Extract<Token, { kind: 'option' }>

const negativeNumber = /^-\.?\d/

/** Sorts arguments into flags and words. It never throws. */
export function readArguments(args: readonly string[], flags: readonly Flag[]): Arguments {
  const read: Arguments = { values: { output: {}, globals: {}, input: {} }, words: [], mistakes: [] }
  let literal = false
  for (let index = 0; index < args.length; index++) {
    const text = args[index] as string
    if (literal || text === '-' || !text.startsWith('-') || negativeNumber.test(text)) {
      read.words.push({ text, index, literal })
    } else if (text === '--') literal = true
    else index += readFlags(args, index, flags, read)
  }
  return read
}

/** Reads the flags in one argument, and says how many of the following arguments were a value. */
function readFlags(args: readonly string[], index: number, flags: readonly Flag[], read: Arguments): number {
  const next = args[index + 1]
  let taken = 0
  for (const token of tokensOf(args[index] as string, flags)) {
    const { flag, negated } = flagFor(token, flags)
    const inline = token.rawName.startsWith('--') ? token.value : token.value?.replace(/^=/, '')
    if (flag && inline === undefined && !negated && isValueOf(flag, token, next, flags)) taken = 1
    const message = flag
      ? give(read.values[flag.owner], flag, taken ? next : inline, negated)
      : unknownFlag(token.rawName, flags)
    if (message) read.mistakes.push({ index, message })
  }
  return taken
}

function tokensOf(argument: string, flags: readonly Flag[]): OptionToken[] {
  const options = Object.fromEntries(
    flags.flatMap(({ name, short, kind }) =>
      short ? [[name, { short, type: kind === 'switch' ? ('boolean' as const) : ('string' as const) }]] : [],
    ),
  )
  const { tokens } = parseArgs({ args: [argument], options, strict: false, tokens: true })
  return tokens.filter((token) => token.kind === 'option')
}

function flagFor({ rawName }: OptionToken, flags: readonly Flag[]): { flag: Flag | undefined; negated: boolean } {
  const flag =
    flags.find(({ name, short }) => rawName === `--${name}` || (short && rawName === `-${short}`)) ??
    flags.find(({ member, owner }) => owner === 'input' && rawName === `--${member}`)
  if (flag) return { flag, negated: false }
  return { flag: flags.find(({ name, kind }) => kind === 'switch' && rawName === `--no-${name}`), negated: true }
}

/** What looks like a flag is never swallowed as a value: `--title --dry-run` must not become a real write. */
function isValueOf(flag: Flag, { rawName }: OptionToken, next: string | undefined, flags: readonly Flag[]): boolean {
  if (next === undefined) return false
  if (flag.kind !== 'switch')
    return !/^--([a-z][\w-]*(=.*)?)?$/is.test(next) && !flags.some(({ short }) => short && next === `-${short}`)
  return flag.owner !== 'output' && rawName.startsWith('--') && (next === 'true' || next === 'false')
}

/** Records a flag's value, or says what is wrong with it. */
function give(values: JsonObject, flag: Flag, text: string | undefined, negated: boolean): string | undefined {
  const [name, earlier] = [`--${flag.name}`, member(values, flag.member)]
  if (flag.kind === 'switch' && text !== undefined && (negated || (text !== 'true' && text !== 'false'))) {
    return `${name} does not take ${quoted(text)}. Write ${name} or --no-${flag.name}.`
  }
  if (flag.kind !== 'switch' && text === undefined) {
    return `${name} needs a value. Write ${name}=VALUE if the value starts with a dash.`
  }
  const value = flag.kind === 'switch' ? !negated && text !== 'false' : (text as string)
  if (flag.kind !== 'list' && earlier !== undefined && earlier !== value) return `${name} is given twice. Give it once.`
  setMember(values, flag.member, flag.kind === 'list' ? extended(earlier, flag, value as string) : value)
  return undefined
}

function extended(earlier: Json | undefined, { schema, root, owner }: Flag, text: string): Json[] {
  const list = (earlier ?? []) as Json[]
  for (const item of owner === 'output' ? [text] : elementsOf(text, schema, root)) list.push(item)
  return list
}

/** A text for an array is one element of it, unless it is a JSON array of such elements. */
export function elementsOf(text: string, schema: JsonSchema, root: JsonSchema): Json[] {
  const whole = decodeString(text, [schema], root)
  const arrays = alternatives(schema, root).filter((option) => admits(option, 'array'))
  const fits = (item: Json, index: number): boolean =>
    childSchemas(arrays, index).some((each) => alternatives(each, root).some((option) => admits(option, typeOf(item))))
  return Array.isArray(whole) && whole.every(fits) ? whole : [text]
}

function unknownFlag(written: string, flags: readonly Flag[]): string {
  const meant = nearest(
    written,
    flags.map(({ name }) => `--${name}`),
  )
  return `Unknown flag ${quoted(written)}.${meant ? ` Did you mean ${meant}?` : ''}`
}

/** Gives each text the type that its schema asks for. */
export function decoded(values: JsonObject, root: Flag['root']): JsonObject {
  return decodeStrings(values, root).value as JsonObject
}
