/** The one name that `word` is most likely a slip for. A tie gives none: the choice is then the writer's. */
export function nearest(word: string, names: Iterable<string>): string | undefined {
  if (word.length > 100) return undefined
  const plain = simplified(word)
  const tolerance = plain.length < 3 ? 0 : plain.length < 6 ? 1 : 2
  let best: string[] = []
  let least = tolerance
  for (const name of new Set(names)) {
    const other = simplified(name)
    const cost = Math.abs(other.length - plain.length) > tolerance ? tolerance + 1 : distance(plain, other)
    if (cost < least) [best, least] = [[name], cost]
    else if (cost === least) best.push(name)
  }
  return best.length === 1 ? best[0] : undefined
}

function simplified(name: string): string {
  return name.toLowerCase().replace(/[-_. ]/g, '')
}

/** Edit distance, where swapping two neighbours counts once. */
function distance(a: string, b: string): number {
  let earlier: number[] = []
  let previous = Array.from({ length: b.length + 1 }, (_, j) => j)
  const at = (row: number[], j: number): number => row[j] as number
  for (let i = 1; i <= a.length; i++) {
    const row = [i]
    for (let j = 1; j <= b.length; j++) {
      const swapped = i > 1 && j > 1 && a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1]
      const replaced = at(previous, j - 1) + (a[i - 1] === b[j - 1] ? 0 : 1)
      row[j] = Math.min(at(previous, j) + 1, at(row, j - 1) + 1, replaced, swapped ? at(earlier, j - 2) + 1 : replaced)
    }
    earlier = previous
    previous = row
  }
  return at(previous, b.length)
}
