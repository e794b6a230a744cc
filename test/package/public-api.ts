import { execFileSync } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { dirname, join, relative } from 'node:path'
import manifest from '../../package.json' with { type: 'json' }

/**
 * The public API as text: what each entry exports, then every declaration that those exports reach, by name. It reads
 * the compiler's declaration files, in which each statement starts at the margin.
 */
export function publicApi(root: string, outDir: string) {
  execFileSync('npx', ['tsc', '--project', 'tsconfig.build.json', '--removeComments', '--outDir', outDir], {
    cwd: root,
  })
  const reached = new Map<string, { name: string; text: string }>()

  function reach(file: string, name: string) {
    const { declared, borrowed } = moduleAt(file)
    const key = `${name} ${relative(outDir, file)}`
    if (borrowed.has(name)) return reach(...borrowed.get(name))
    if (!declared.has(name) || reached.has(key)) return
    const text = declared.get(name)
    reached.set(key, { name, text: text.replace(inlineImport, '$2') })
    for (const [, from, used] of text.matchAll(inlineImport)) reach(declarationFile(file, from), used)
    for (const [used] of text.replace(notReferences, '').matchAll(/[\w$]+/g)) reach(file, used)
  }

  const entries = Object.entries(manifest.exports).flatMap(([path, { types }]) => {
    if (!types) return []
    const file = join(outDir, relative('dist/types', types))
    const { declared, borrowed } = moduleAt(file)
    const names = [...declared.keys(), ...borrowed.keys()].sort()
    for (const name of names) reach(file, name)
    return `// waybill${path.slice(1)} exports\n${names.map((name) => `//   ${name}\n`).join('')}`
  })
  const declarations = [...reached.values()].map(({ name, text }) => `${name} ${text}`).sort()
  return [...entries, ...declarations.map((each) => `${each.replace(/^\S+ /, '')}\n`)].join('\n')
}

const inlineImport = /import\(["'](\.[^"']+)["']\)\.(\w+)/g

/** Strings, and the names of members and parameters. */
const notReferences = /'[^']*'|"[^"]*"|(?<=(?:^|[({,]) *(?:readonly )?)\w+\??[:(]/gm

const modules = new Map()

function moduleAt(file: string) {
  if (modules.has(file)) return modules.get(file)
  const declared = new Map<string, string>()
  const borrowed = new Map<string, [string, string]>()
  for (const statement of readFileSync(file, 'utf8').split(/\n(?=[a-z])/)) {
    const [, names, from] = statement.match(/^(?:import|export) (?:type )?\{(.*)\} from ['"](\.[^'"]+)/) ?? []
    for (const [, name, alias] of names?.matchAll(/(?:type )?(\w+)(?: as (\w+))?/g) ?? []) {
      borrowed.set(alias ?? name, [declarationFile(file, from), name])
    }
    const text = statement.replace(/^(export )?(declare )?/, '').trim()
    const name = text.match(/^(?:abstract )?(?:type|interface|class|function|const) (\w+)/)?.[1]
    if (name) declared.set(name, [declared.get(name) ?? [], text].flat().join('\n'))
  }
  return modules.set(file, { declared, borrowed }).get(file)
}

function declarationFile(importer: string, specifier: string) {
  return join(dirname(importer), specifier.replace(/\.ts$/, '.d.ts'))
}
