import { reservedWords } from '../../define/names.ts'

function wordsOf(name: string): string[] {
  const spaced = name.replace(/(\p{Ll}|\d)(\p{Lu})/gu, '$1 $2').replace(/(\p{Lu})(\p{Lu}\p{Ll})/gu, '$1 $2')
  return spaced.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? []
}

export function camelCase(name: string): string {
  return wordsOf(name)
    .map((word, at) => (at === 0 ? word : word.replace(/^./u, (first) => first.toUpperCase())))
    .join('')
}

/** The longest subject whose tools, such as `<subject>_update`, still have names that MCP clients take. */
const longestSubject = 30

/** The singular of a table's name, in the letters that a subject may have. */
export function subjectFor(table: string): string {
  const plain = wordsOf(table.normalize('NFKD').replace(/\p{M}/gu, '')).filter((word) => /^[a-z0-9]+$/.test(word))
  const snake = plain.join('_').slice(0, longestSubject).replace(/_$/, '')
  const subject = singular(
    /^[a-z]/.test(snake)
      ? snake
      : ['table', snake].filter(Boolean).join('_').slice(0, longestSubject).replace(/_$/, ''),
  )
  return reservedWords.has(subject) ? `${subject}_row` : subject
}

/** Words that are their own plural. */
const unchanging = /(series|species|news)$/
/** Plurals that only add an `s`, though they end like those that change. */
const addsOnlyS = /(movie|cookie|calorie|zombie|rookie|selfie|hoodie|smoothie|cache|niche|tranche|(^|_)[dlpt]ie)s$/

function singular(word: string): string {
  if (/(^|_)people$/.test(word)) return word.replace(/people$/, 'person')
  if (unchanging.test(word) || /(ss|us|is|alias|(^|_).s?)$/.test(word)) return word
  if (addsOnlyS.test(word)) return word.slice(0, -1)
  if (/(ss|x|ch|sh|tus|alias|bonus|campus|(^|_)bus)es$/.test(word)) return word.slice(0, -2)
  return word.replace(/ies$/, 'y').replace(/s$/, '')
}

export function plural(word: string): string {
  if (unchanging.test(word)) return word
  if (/(^|_)person$/.test(word)) return word.replace(/person$/, 'people')
  return /(s|x|ch|sh)$/.test(word) ? `${word}es` : `${word.replace(/([^aeiou])y$/, '$1ie')}s`
}

/** Hands out each name once, numbering those that would clash. */
export class Names {
  private readonly taken: Set<string>

  constructor(taken: readonly string[] = []) {
    this.taken = new Set(taken)
  }

  take(...wishes: string[]): string {
    let name = wishes.find((wish) => wish !== '' && !this.taken.has(wish))
    for (let number = 2; name === undefined || this.taken.has(name); number++) name = `${wishes.at(-1)}${number}`
    this.taken.add(name)
    return name
  }
}
