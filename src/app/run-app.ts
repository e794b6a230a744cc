import type { CliProcess } from '../surfaces/cli/process.ts'
import type { App } from './app.ts'

/** Runs an application's CLI on `process.argv`, and sets and gives the exit code. It never rejects. */
export async function runApp(app: App, process: CliProcess): Promise<number> {
  return (await import('./cli.ts')).runHostedCli(app, process)
}
