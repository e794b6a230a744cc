import { shape } from '../json/shapes.ts'
import type { JsonObject } from '../json/value.ts'
import { WaybillError } from '../protocol/failure.ts'
import { plainSchema } from '../protocol/schema.ts'
import { carrying } from '../surfaces/cli/app/advice.ts'
import type { Application } from '../surfaces/cli/app/application.ts'
import { callerOf } from '../surfaces/cli/app/globals.ts'
import type { CliCommand } from '../surfaces/cli/command.ts'
import type { App } from './app.ts'
import type { NamedStore } from './cli-store.ts'

/** The commands that run another surface. Each loads its code only when it runs. */
export function serverCommands(app: App, application: Application<NamedStore>): CliCommand[] {
  return [serveCommand(app, application), mcpCommand(app, application)].map((command) => ({
    ...command,
    group: 'Servers',
    peopleOnly: true,
    handlesSignal: true,
  }))
}

function serveCommand(app: App, application: Application<NamedStore>): CliCommand {
  const { array, boolean, integer, object, string } = shape
  return {
    name: 'serve',
    description: 'Serve HTTP, MCP and the review page, and deliver events.',
    input: plainSchema<JsonObject>(() =>
      object({
        'port?': integer('The default is 8787, and 0 takes a free one.', { minimum: 0, maximum: 65_535 }),
        'host?': string('The address to listen on. The default is 127.0.0.1.', { minLength: 1 }),
        'allowHost?': array(string(), 'Another name that requests may give as their Host, as behind a proxy.'),
        'allowOrigin?': array(string(), 'An origin whose pages may call it.'),
        'basePath?': string('The path that it is served under, such as /api.'),
        'publicOrigin?': string('The origin that clients reach it at, behind a proxy.'),
        'effects?': { ...boolean('Leave events to another worker.'), default: true },
        'accessLog?': { ...boolean('Do not log each request.'), default: true },
      }),
    ),
    async run(context) {
      const { input, globals, signal, process } = context
      const { local } = await application.connect(context)
      if (!local) throw new WaybillError('usage', 'serve needs a file or a database as its store, not another host.')
      const { serve } = await import('./serve.ts')
      const suggest = (command: string): string => carrying(command, app.name, globals)
      const options = { ...input, signal, stderr: process.stderr, caller: callerOf(globals), suggest }
      await serve(app, local, options)
    },
  }
}

function mcpCommand(app: App, application: Application<NamedStore>): CliCommand {
  return {
    name: 'mcp',
    description: 'Serve MCP on stdin and stdout, for one person.',
    async run(context) {
      const { mcpAccess } = await import('./mcp-access.ts')
      const { caller, call } = await mcpAccess(app, await application.connect(context), context)
      const { serveStdio } = await import('../surfaces/mcp/stdio.ts')
      const streams = { input: context.process.stdin, output: context.rawOutput() }
      await serveStdio({ ...application, call }, caller, streams, context.signal)
    },
  }
}
