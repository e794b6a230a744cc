import { spawn } from 'node:child_process'
import { once } from 'node:events'

/** Runs `serve` on a free loopback port. */
export async function serving(program: string, store: string) {
  const child = spawn(process.execPath, [program, 'serve', '--port', '0', '--store', store])
  const output = { stdout: '', stderr: '' }
  const closed = once(child, 'close')
  child.stdout.on('data', (chunk) => {
    output.stdout += chunk
  })
  const url = await new Promise<string>((resolve, reject) => {
    child.stderr.on('data', (chunk) => {
      output.stderr += chunk
      const [found] = /http:\/\/127\.0\.0\.1:\d+(?=\D)/.exec(output.stderr) ?? []
      if (found) resolve(found)
    })
    closed.then(() => reject(new Error(output.stderr)))
  })
  const stop = async () => {
    child.kill()
    await closed
  }
  return { url, output, stop }
}
