// Tells Waybill's story with the built tasks example, on a real store in .demo/ that is made afresh.
import { spawnSync } from 'node:child_process'
import { rmSync } from 'node:fs'
import { fileURLToPath } from 'node:url'

process.chdir(fileURLToPath(new URL('..', import.meta.url)))
const [program, store] = ['examples/dist/tasks.mjs', '.demo/store.db']
const coloured = process.stdout.isTTY && !process.env.NO_COLOR && process.env.TERM !== 'dumb'
const paint = (code, text) => (coloured ? `\u001b[${code}m${text}\u001b[0m` : text)
const tones = [
  [/^(Applied|Already applied| +fix:| +\+ .*)/, 32],
  [/^(error| +- .*)/, 31],
  [/^(Dry run|Proposed)/, 33],
]

rmSync('.demo', { recursive: true, force: true })

const create = ['task', 'create', '--id', 'docs', '--title', 'Write the docs', '--operation-id', 'add-docs']
step('A write', create)
step('The same again', create)

tasks(['task', 'update', 'docs@1', '--assignee', 'grace', '--person', 'grace', '--intent', 'I will take this one'])
step('Grace has changed it since revision 1', ['task', 'update', 'docs@1', '--priority', '0'], { exit: 1, lines: 1 })

const typo = ['task', 'update', 'docs@2', '--set', 'titel=Manual']
step('A typo', typo, { exit: 1 })
const [rename] = JSON.parse(tasks([...typo, '--json'], 1)).data.answer.results[0].refusals[0].fix.patch
step('Mended by its fix', [...typo.slice(0, -1), `${rename.path.split('/').at(-1)}=Manual`])

step('A preview', ['task', 'update', 'docs@3', '--priority', '0', '--dry-run'])
const proposal = ['task', 'delete', 'docs@3', '--agent', 'claude', '--propose', '--intent', 'Tidy up']
step('An agent asks first', proposal, { lines: 1 })

console.log(`\nTo review the agent's proposal, run this and open the link that it prints:`)
console.log(paint(1, `  node ${program} serve --store ${store}`))

/** Runs a command and shows its output, without the operation id and the suggested commands. */
function step(remark, args, { exit = 0, lines } = {}) {
  const typed = args.map((word) => (word.includes(' ') ? `'${word}'` : word)).join(' ')
  console.log(`${paint(1, `$ tasks ${typed}`)}  ${paint(2, `# ${remark}`)}`)
  const shown = tasks(args, exit)
    .split('\n')
    .filter((line) => line && !/^ {2}(operation|tasks|at) /.test(line))
  for (const line of shown.slice(0, lines)) {
    console.log(tones.reduce((text, [pattern, code]) => text.replace(pattern, (found) => paint(code, found)), line))
  }
}

function tasks(args, exit = 0) {
  const env = { ...process.env, TASKS_STORE: store }
  const { status, stdout, stderr } = spawnSync(process.execPath, [program, ...args], { env, encoding: 'utf8' })
  if (status === exit) return stdout + stderr
  console.error(`tasks ${args.join(' ')} exited with ${status}, not ${exit}.\n${stdout}${stderr}`)
  process.exit(1)
}
