/**
 * Sets a measured line against each of its comparisons. Where one names several sides, the best of them counts.
 * `met` is undefined where there is no target.
 */
export function verdictsOf(line) {
  const own = line.sides[line.subject]
  const isRate = line.unit === 'rate'
  return line.against.map(({ sides, target, lowerP99, underMegabytes, leastShare }) => {
    const byMedian = sides.toSorted((a, b) => line.sides[a].median - line.sides[b].median)
    const rival = isRate ? byMedian.at(-1) : byMedian[0]
    const ratio = own.median / line.sides[rival].median
    const conditions = [
      target && [
        isRate ? `${target}x or more` : `${target}x the time or less`,
        isRate ? ratio >= target : ratio <= target,
      ],
      lowerP99 && ['a lower p99', own.p99 < line.sides[rival].p99],
      underMegabytes && [`under ${underMegabytes} MB`, own.megabytes < underMegabytes],
      leastShare && [`each host has ${leastShare * 100}% or more`, own.leastShare >= leastShare],
    ].filter(Boolean)
    return {
      rival,
      ratio,
      target,
      wanted: conditions.map(([words]) => words).join(', '),
      missed: conditions.flatMap(([words, holds]) => (holds ? [] : words)),
      met: conditions.length > 0 ? conditions.every(([, holds]) => holds) : undefined,
    }
  })
}
