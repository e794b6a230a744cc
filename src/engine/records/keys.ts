import type { Collection, Index } from '../../define/collection.ts'
import { fieldValue } from '../../define/fields.ts'
import { canonical, sha256 } from '../../json/canonical.ts'
import { equal, type Json } from '../../json/value.ts'
import { rank } from '../../processor/selection.ts'
import type { WireRecord } from '../../protocol/answer.ts'
import type { IndexEntry } from '../store.ts'

/** Stands between the parts of a key. It sorts below anything that a part can hold. */
export const separator = '\x01'
/** After a part, it sorts above every key that starts with that part, and below every other part. */
export const pastPart = '\x02'

const float = Buffer.alloc(8)

/**
 * A value as text that sorts as the value does. Long text is cut to `stem` and ends in a hash, so equal values still
 * have equal keys, and only values with the same stem are out of order.
 */
export function keyPart(value: Json, index: Index): { key: string; stem: string } {
  const tag = String(rank(value))
  if (typeof value === 'number') {
    float.writeDoubleBE(value === 0 ? 0 : value)
    if (value < 0) for (let i = 0; i < 8; i++) float[i] = ~(float[i] as number)
    else float[0] = (float[0] as number) | 0x80
    return whole(tag + float.toString('hex'))
  }
  if (value === null || typeof value === 'boolean') return whole(tag + Number(value))
  const text = typeof value === 'string' ? value : canonical(value)
  const room = Math.floor(360 / index.fields.length) - 16
  if (text.length <= room) return whole(tag + escaped(text))
  const splitsPair = (text.codePointAt(room - 1) as number) > 0xffff
  const stem = tag + escaped(text.slice(0, splitsPair ? room + 1 : room))
  return { key: stem + sha256(text).slice(0, 32), stem }
}

function whole(key: string): { key: string; stem: string } {
  return { key, stem: key }
}

function escaped(text: string): string {
  // biome-ignore lint/suspicious/noControlCharactersInRegex: these are the characters that a key may not hold
  return text.replace(/[\x00-\x02]/g, (char) => `\x02${char.charCodeAt(0)}`)
}

function keysOf(index: Index, record: WireRecord | null | undefined): string[] {
  if (!record) return []
  let keys = ['']
  for (const [at, { name, holds }] of index.fields.entries()) {
    const value = fieldValue(record, name) ?? null
    // With no element, a list leaves its own index, but stays in a compound one for the sake of the other fields.
    const elements = Array.isArray(value) && value.length > 0 ? value : index.fields.length > 1 ? [null] : []
    const parts =
      holds === 'list' ? [...new Set(elements.map((each) => keyPart(each, index).key))] : [keyPart(value, index).key]
    keys = at === 0 ? parts : keys.flatMap((key) => parts.map((part) => key + separator + part))
  }
  return keys
}

export interface EntryChanges {
  removeEntries: IndexEntry[]
  addEntries: IndexEntry[]
}

/** Adds to `into` the index entries that differ between two states of a record. */
export function diffEntries(
  { name: collection, indexes }: Pick<Collection, 'name' | 'indexes'>,
  id: string,
  before: WireRecord | null | undefined,
  after: WireRecord | null,
  into: EntryChanges,
): void {
  for (const index of indexes) {
    if (before && after && index.fields.every(({ name }) => equal(fieldValue(before, name), fieldValue(after, name))))
      continue
    const old = new Set(keysOf(index, before))
    for (const key of keysOf(index, after))
      if (!old.delete(key)) into.addEntries.push({ collection, index: index.name, key, id })
    for (const key of old) into.removeEntries.push({ collection, index: index.name, key, id })
  }
}
