import { rename, rm, writeFile } from 'node:fs/promises'

/** The file holds its old contents or the new ones, never a part. */
export async function replaceFile(path: string, contents: string | Uint8Array, mode?: number): Promise<void> {
  const draft = `${path}.${crypto.randomUUID()}.tmp`
  try {
    await writeFile(draft, contents, { mode })
    await rename(draft, path)
  } finally {
    await rm(draft, { force: true })
  }
}
