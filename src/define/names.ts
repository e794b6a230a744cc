import { DefinitionError } from '../protocol/failure.ts'

/** The first words of the built-in actions, commands, rights and formats. */
export const reservedWords: ReadonlySet<string> = new Set([
  ...['apply', 'operation', 'log', 'diff', 'history', 'watch', 'undo', 'proposal', 'import', 'export', 'validate'],
  ...['erase', 'token', 'effect', 'store', 'serve', 'mcp', 'schema', 'formats', 'prime', 'examples', 'doctor'],
  ...['completions', 'help', 'version', 'commit', 'error', 'plugin'],
])

const rights = ['read', 'write', 'propose', 'review']
const longestToolName = 40

export function toolName(action: string): string {
  return action
    .replace(/([a-z0-9])([A-Z])/g, '$1_$2')
    .toLowerCase()
    .replace(/[^a-z0-9]/g, '_')
}

/** Each of an author's actions needs a name of its own on every surface. */
export function assertNoClash(actions: readonly string[]): void {
  const subjects = new Set(actions.flatMap((name) => (name.includes('.') ? name.split('.', 1) : [])))
  const tools = new Map(['operation.show', 'proposal.list', 'proposal.show'].map((name) => [toolName(name), name]))
  for (const name of actions) {
    const [word = ''] = name.split('.', 1)
    const tool = toolName(name)
    const other = tools.get(tool)
    const fail = (why: string): never => {
      throw new DefinitionError(why)
    }
    if (reservedWords.has(word) || rights.includes(name))
      fail(`"${name}" takes the name of the built-in "${word}". Rename it.`)
    if (subjects.has(name)) fail(`"${name}" is both a subject and an action. Rename one.`)
    if (other === name) fail(`Two actions are named "${name}". Rename one.`)
    if (other) fail(`"${other}" and "${name}" would both be the MCP tool "${tool}". Rename one.`)
    if (tool.length > longestToolName)
      fail(`"${name}" is too long for an MCP tool, which takes ${longestToolName} characters. Shorten it.`)
    tools.set(tool, name)
  }
}
