import { defineApp, defineEffect, runApp } from 'waybill'
import { type Cli, runCli } from 'waybill/output'
import * as z from 'zod'
import tasks from '../../examples/tasks/app.ts'
import { actionTableOf } from '../../src/engine/catalogue.ts'
import { onStreams } from '../../test/output/in-process.ts'

const effect = defineEffect({ name: 'task.remind', description: '', schema: z.object({}), run() {} })

/** The tasks example with an effect, since only then does it have the `effect` commands. */
const app = defineApp({ ...tasks['~definition'], effects: [effect] })

export const catalogue = actionTableOf(app['~model'])

/** What a CLI prints on a terminal so wide that no line wraps. The default is that of the example. */
export async function printed(args: string[], cli?: Cli): Promise<string> {
  const { code, stdout, stderr } = await onStreams(
    (process) => (cli ? runCli(cli, process) : runApp(app, process)),
    args,
    { columns: 10_000, env: { NO_COLOR: '1' } },
  )
  if (code !== 0) throw new Error(`"${args.join(' ')}" exited with ${code}: ${stderr}`)
  return stdout
}
