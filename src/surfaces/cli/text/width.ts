/** Gives the columns that text takes in a terminal. */
export type Measure = (text: string) => number

const isAscii = (text: string): boolean => /^[ -~]*$/.test(text)

/** Unicode's width tables take longer to load than most commands take to run, so ASCII does without them. */
export async function measureFor(sample: string | undefined): Promise<Measure> {
  if (sample !== undefined && isAscii(sample)) return (text) => text.length
  const { default: stringWidth } = await import('string-width')
  return (text) => (isAscii(text) ? text.length : stringWidth(text))
}

/** A measure that takes each text once, since a table needs the width of every cell twice. */
export function remembering(widthOf: Measure): Measure {
  const widths = new Map<string, number>()
  return (text) => {
    if (!widths.has(text)) widths.set(text, widthOf(text))
    return widths.get(text) as number
  }
}

/** Text in at most so many columns, cut between graphemes. */
export function cutTo(width: number, text: string, widthOf: Measure): string {
  if (widthOf(text) <= width) return text
  if (isAscii(text)) return `${text.slice(0, width - 1)}…`
  let [kept, used] = ['', 1]
  for (const { segment } of new Intl.Segmenter().segment(text.slice(0, width * 16))) {
    used += widthOf(segment)
    if (used > width) break
    kept += segment
  }
  return `${kept}…`
}

export function padding(width: number, text: string, widthOf: Measure): string {
  return ' '.repeat(Math.max(0, width - widthOf(text)))
}
