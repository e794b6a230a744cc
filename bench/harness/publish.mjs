import { execFileSync } from 'node:child_process'
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { availableParallelism, cpus, totalmem, type } from 'node:os'
import { dirname } from 'node:path'
import { chartOf } from './chart.mjs'
import { pathOf } from './programs.mjs'
import { asMarkdown, sideTable, verdictTable } from './tables.mjs'

const readJson = (file) => JSON.parse(readFileSync(file, 'utf8'))
const rounded = (_, value) => (typeof value === 'number' ? Number(value.toPrecision(5)) : value)

/** As `npm run lint` wants it. */
function formatted(json) {
  const args = [pathOf('node_modules/@biomejs/biome/bin/biome'), 'format', '--stdin-file-path=bench/results.json']
  return execFileSync(process.execPath, args, { cwd: pathOf(''), input: json })
}

function describeMachine() {
  const memory = `${Math.round(totalmem() / 2 ** 30)} GiB`
  return `${availableParallelism()} cores of ${cpus()[0].model.trim()}, ${memory}, ${type()}, Node ${process.versions.node}`
}

function describeRuns(results) {
  const distinct = (key) => [...new Set(results.flatMap((result) => result[key] ?? []))].sort().join(' and ')
  const peers = Object.entries(readJson(pathOf('bench/peers/package.json')).dependencies)
  const postgres = distinct('postgres') && `, with PostgreSQL ${distinct('postgres')} on loopback`
  return `Measured on ${distinct('date')}, on ${distinct('machine')}${postgres}.
The peers are ${peers.map(([name, version]) => `\`${name}\` ${version}`).join(', ')}.`
}

function withSection(page, name, content) {
  const marked = new RegExp(`(<!-- ${name} -->)[^]*(<!-- /${name} -->)`)
  if (!marked.test(page)) throw new Error(`The page has lost its markers for "${name}".`)
  return page.replace(marked, (_, start, end) => `${start}\n${content}\n${end}`)
}

/** Merges the rows that were measured into the results, and regenerates the page's tables and its chart. */
export function publish(rows, measured, postgres, place = pathOf) {
  const [resultsFile, pageFile, chartFile] = [
    'bench/results.json',
    'docs/performance.md',
    'docs/images/performance.svg',
  ]
  const earlier = existsSync(place(resultsFile)) ? readJson(place(resultsFile)) : {}
  const run = { date: new Date().toISOString().slice(0, 10), machine: describeMachine() }
  const results = {}
  for (const row of rows) {
    const lines = measured[row.name]
    results[row.name] = lines ? { ...run, ...(row.postgres && { postgres }), lines } : earlier[row.name]
  }
  const known = rows.filter(({ name }) => results[name])
  if (known.length === 0) return
  const linesOf = (table) => known.flatMap((row) => (row.table === table ? results[row.name].lines : []))
  const [main, other] = [linesOf('main'), linesOf('other')]

  const unmeasured = rows.flatMap(({ name }) => (results[name] ? [] : `\`${name}\``)).join(', ')
  const sections = {
    results: [
      describeRuns(known.map(({ name }) => results[name])),
      '![Waybill against each rival, with its target](images/performance.svg)',
      asMarkdown(verdictTable(main)),
      ...(unmeasured ? [`Not measured: ${unmeasured}.`] : []),
    ].join('\n\n'),
    other: asMarkdown(verdictTable(other).map((cells) => cells.slice(0, -2))),
    sides: asMarkdown(sideTable([...main, ...other])),
  }
  let page = readFileSync(place(pageFile), 'utf8')
  for (const [name, content] of Object.entries(sections)) page = withSection(page, name, content)

  writeFileSync(place(resultsFile), formatted(JSON.stringify(results, rounded, 2)))
  writeFileSync(place(pageFile), page)
  mkdirSync(dirname(place(chartFile)), { recursive: true })
  writeFileSync(place(chartFile), chartOf(main))
}
