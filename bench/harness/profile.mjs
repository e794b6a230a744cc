import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'

/** The functions that took the most time themselves, over every profile in a folder, as a table. */
export function hottest(folder, count = 30) {
  const times = new Map()
  for (const file of readdirSync(folder)) {
    const { nodes, samples, timeDeltas } = JSON.parse(readFileSync(join(folder, file), 'utf8'))
    const names = new Map(nodes.map(({ id, callFrame }) => [id, nameOf(callFrame)]))
    samples.forEach((id, place) => {
      times.set(names.get(id), (times.get(names.get(id)) ?? 0) + timeDeltas[place])
    })
  }
  // "dispatch" is the inspector's own start.
  for (const name of ['(idle)', 'dispatch']) times.delete(name)
  const total = [...times.values()].reduce((sum, each) => sum + each, 0)
  const top = [...times].sort((a, b) => b[1] - a[1]).slice(0, count)
  return [['Self', 'Function'], ...top.map(([name, time]) => [`${((time / total) * 100).toFixed(1)}%`, name])]
}

function nameOf({ functionName, url, lineNumber }) {
  const name = functionName || '(anonymous)'
  return url ? `${name}  ${url.split('/').slice(-3).join('/')}:${lineNumber + 1}` : name
}
