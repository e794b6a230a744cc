import { createHash } from 'node:crypto'

export type Random = ReturnType<typeof randomOf>

/** Choices that depend only on the seed and the name of whoever makes them. */
export function randomOf(seed: number, name: string) {
  let drawn = 0
  const bytes = () => createHash('sha256').update(`${seed} ${name} ${drawn++}`).digest()
  const below = (limit: number) => bytes().readUInt32BE() % limit
  return {
    below,
    between: (least: number, most: number) => least + below(most - least + 1),
    oneIn: (times: number) => below(times) === 0,
    id: () => bytes().toString('hex', 0, 16),
  }
}
