import { execFile, spawn } from 'node:child_process'
import { once } from 'node:events'
import { existsSync } from 'node:fs'
import { join } from 'node:path'
import type { Readable } from 'node:stream'
import { setTimeout as delay } from 'node:timers/promises'
import { promisify } from 'node:util'
import { beforeAll, describe, expect, test } from 'vitest'
import { bundle, run, temporaryFolder } from '../support/process.ts'

let program: string
beforeAll(async () => {
  program = await bundle('test/output/probe.ts')
})

const shell = (script: string) =>
  promisify(execFile)('bash', ['-c', `probe() { "$NODE" "$PROBE" "$@"; }; ${script}`], {
    env: { ...process.env, NODE: process.execPath, PROBE: program },
  })

function start(...args: string[]) {
  const child = spawn(process.execPath, [program, ...args])
  return { child, ended: once(child, 'close').then(([code]) => code) }
}

/** Gathers a stream's text, and waits on request until it matches. */
function watch(stream: Readable) {
  let text = ''
  stream.setEncoding('utf8').on('data', (chunk) => {
    text += chunk
  })
  return async (pattern: RegExp) => {
    while (!pattern.test(text)) await once(stream, 'data')
    return text
  }
}

describe.concurrent('stdout', () => {
  test("a handler's own writes go to stderr, even after it has ended", async () => {
    const { stdout, stderr } = await run(program, ['noisy', '--json'])
    expect([JSON.parse(stdout).data, stderr]).toEqual([{ text: 'quiet' }, 'logged\nwritten\nlate\n'])
  })

  test('a slow reader gets the same bytes as a file', async () => {
    const file = join(temporaryFolder(), 'out')
    const { stdout } = await shell(
      `probe big -F json > ${file}; probe big -F json | (sleep 0.5; cmp - ${file}) && wc -c < ${file}`,
    )
    expect(Number(stdout)).toBeGreaterThan(2 << 20)
  })

  test.each([
    ['big', '0', ''],
    ['big --refuse --json', '1', ''],
    ['endless -F json', '0', 'freed\n'],
    ['endless', '0', 'freed\n'],
  ])('%s into a reader that leaves ends quietly with %s', async (line, code, said) => {
    const { stdout, stderr } = await shell(`probe ${line} | head -c1 >/dev/null; echo $PIPESTATUS`)
    expect([stdout.trim(), stderr]).toEqual([code, said])
  })

  test.runIf(existsSync('/dev/full'))('output that cannot be written is not a success', async () => {
    const { stdout, stderr } = await shell('probe work --json > /dev/full; echo $?')
    expect(stdout).toBe('3\n')
    expect(stderr).toMatch(/^worked\nerror: The output could not be written \(ENOSPC[^\n]*\n$/)
  })

  test('a stream makes no more than its reader takes', async () => {
    const { child, ended } = start('endless', '-F', 'json')
    const said = watch(child.stderr)
    await once(child.stdout, 'readable')
    await delay(400)
    child.kill('SIGUSR2')
    expect(Number(/made (\d+)/.exec(await said(/made \d+\n/))?.[1])).toBeLessThan(20_000)
    child.stdout.destroy()
    expect(await ended).toBe(0)
  })
})

describe.concurrent('signals', () => {
  test.each([
    ['SIGINT', 130],
    ['SIGTERM', 143],
  ] as const)("a slow stream's records appear at once, and %s ends it with %i", async (signal, code) => {
    const { child, ended } = start('slow', '-F', 'json')
    await watch(child.stdout)(/second/)
    child.kill(signal)
    expect(await ended).toBe(code)
  })

  test('a stream that never waits is still interrupted, on a whole record', async () => {
    const { child, ended } = start('endless', '-F', 'json')
    const seen = watch(child.stdout)
    await seen(/note 100/)
    child.kill('SIGINT')
    expect(await ended).toBe(130)
    expect((await seen(/^/)).slice(-4)).toBe('"}}\n')
  })

  test('a command that handles the signal is left to wind down', async () => {
    const { child, ended } = start('serve')
    const seen = watch(child.stdout)
    await seen(/ready/)
    child.kill('SIGTERM')
    expect([await ended, await seen(/^/)]).toEqual([143, 'ready\nwound down\n'])
  })
})

describe.concurrent('a run', () => {
  test('ends though stdin is open and silent', async () => {
    expect(await start('work').ended).toBe(0)
  })

  test('with a refused pin does no work', async () => {
    const { code, stderr } = await run(program, ['work', '--json', '--format-version=2'])
    expect([code, stderr]).toEqual([21, ''])
  })

  test('with an unknown flag gives one error envelope', async () => {
    for (const args of [
      ['--bogus', '--json'],
      ['work', '--bogus', '--json'],
    ]) {
      const { code, stdout, stderr } = await run(program, args)
      expect([code, JSON.parse(stdout).data.message, stderr]).toEqual([2, 'Unknown flag "--bogus".', ''])
    }
  })

  test.each([
    ['undeclared', 'which this invocation does not declare'],
    ['misfit', 'does not fit version 1 of note.summary at "/text"'],
    ['nothing', 'gave no result'],
    ['throw', 'secret'],
    ['timer', 'secret'],
  ])('that is at fault (%s) exits with 4, and tells only stderr why', async (how, cause) => {
    const { code, stdout, stderr } = await run(program, ['faulty', how, '--json'])
    expect([code, JSON.parse(stdout).data.code]).toEqual([4, 'internal'])
    expect(stdout).not.toContain('secret')
    expect(stderr).toContain(cause)
  })

  test('of a plugin that is not installed is a mistake in the set-up', async () => {
    const { code, stderr } = await run(program, ['absent'])
    expect([code, stderr]).toEqual([3, expect.stringContaining('"absent" could not be started')])
  })
})
