import { readFile } from 'node:fs/promises'
import { resolve } from 'node:path'
import { type Lock, lockText, parseLock } from '../output/compat/lock.ts'
import { DefinitionError } from '../protocol/failure.ts'
import { replaceFile } from './replace-file.ts'

export const lockName = 'waybill.lock.json'

/** The lock, or nothing if there is no such file. Throws `configuration`. */
export async function readLock(file: string, cwd: string): Promise<Lock | undefined> {
  const bytes = await readFile(resolve(cwd, file)).catch((cause: NodeJS.ErrnoException) => {
    if (cause.code === 'ENOENT') return undefined
    throw new DefinitionError(`${file} could not be read (${cause.code}).`, { cause })
  })
  return bytes && parseLock(bytes, file)
}

/** The file holds the old lock or the new one, never a part. Throws `configuration`. */
export async function writeLock(file: string, cwd: string, lock: Lock): Promise<void> {
  try {
    await replaceFile(resolve(cwd, file), lockText(lock))
  } catch (cause) {
    throw new DefinitionError(`${file} could not be written (${(cause as NodeJS.ErrnoException).code}).`, { cause })
  }
}
