import { WaybillError } from '../../protocol/failure.ts'
import type { CliCommand, CliContext } from './command.ts'

export interface PluginDefinition {
  name: string
  description: string
  /** The executable and its first arguments. The user's arguments follow them, with no shell between. */
  command: readonly [string, ...string[]]
}

interface Ending {
  code: number | null
  signal: string | null
}

/** A command that is another program. Its output is its own and cannot be pinned, and its exit code never becomes ours. */
export function definePlugin({ name, description, command }: PluginDefinition): CliCommand {
  return {
    name,
    description,
    passThrough: true,
    handlesSignal: true,
    async run(context) {
      const { code, signal } = await runChild(command, context).catch((cause: Error) => {
        throw new WaybillError('configuration', `The plugin "${name}" could not be started (${cause.message}).`)
      })
      if (code === 0 || context.signal.aborted) return
      const how = signal ? `was ended by ${signal}` : `exited with ${code}`
      const metadata = { plugin: name, plugin_exit_code: code, ...(signal && { plugin_signal: signal }) }
      throw new WaybillError('plugin-failed', `The plugin "${name}" ${how}.`, { metadata })
    },
  }
}

async function runChild([file, ...first]: PluginDefinition['command'], context: CliContext): Promise<Ending> {
  const { spawn } = await import('node:child_process')
  const { input, mode, process, signal } = context
  // With --json, stdout is for the envelope alone.
  const child = spawn(file, [...first, ...(input.args as string[])], {
    cwd: process.cwd(),
    env: process.env,
    stdio: ['inherit', mode === 'envelope' ? 2 : 'inherit', 'inherit'],
  })
  signal.addEventListener('abort', () => child.kill())
  return new Promise((resolve, reject) => {
    child.on('error', reject).on('close', (code, signal) => resolve({ code, signal }))
  })
}
