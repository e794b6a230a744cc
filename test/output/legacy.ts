import { Command } from 'commander'
import { adaptCommander, defineFormat } from 'waybill/output'
import * as z from 'zod'

// A commander program in which some commands have opted in.

const userList = defineFormat({
  address: 'user.summary_list',
  version: 1,
  schema: z.array(z.object({ name: z.string() })),
})

const program = new Command('legacy').version('2.3.0').option('--region <name>')
const output = adaptCommander(program, { process, flags: { json: '--envelope', format: '-o, --output' } })

program
  .command('status')
  .option('--json')
  .action(({ json }) => {
    console.log(json ? '{"up":false}' : 'down')
    process.exitCode = 7
  })

output.action(program.command('user').command('find').argument('<name>').option('--limit <n>', 'At most.', Number), {
  input: z.object({ name: z.string(), limit: z.int().default(1) }),
  formats: [userList],
  errors: { 'user-missing': 'There is no such user.' },
  run({ input: { name, limit }, globals, result, fail }) {
    console.log('searching')
    return name === 'nobody'
      ? fail('user-missing')
      : result(userList, Array(limit).fill({ name: `${name}@${globals.region}` }))
  },
})

const book = program.command('book').option('--json').option('--format <name>', 'The old output.', 'table')
output.action(book.command('list'), { formats: [userList], run: ({ result }) => result(userList, []) })
output.action(book.command('show').argument('<book-id>'), {
  input: z.object({ bookId: z.string() }),
  formats: [userList],
  run: ({ input, result }) => result(userList, [{ name: input.bookId }]),
  legacy(id: string) {
    console.log(JSON.stringify({ book: id }))
    process.exitCode = 5
  },
})

await program.parseAsync()
