import stringWidth from 'string-width'

/** The columns that text takes in a terminal. */
export function widthOf(text: string): number {
  return /^[ -~]*$/.test(text) ? text.length : stringWidth(text)
}

/** Text in at most so many columns, cut between graphemes. */
export function cutTo(width: number, text: string): string {
  if (widthOf(text) <= width) return text
  let [kept, used] = ['', 1]
  for (const { segment } of new Intl.Segmenter().segment(text.slice(0, width * 16))) {
    used += widthOf(segment)
    if (used > width) break
    kept += segment
  }
  return `${kept}…`
}

export function padding(width: number, text: string): string {
  return ' '.repeat(Math.max(0, width - widthOf(text)))
}
