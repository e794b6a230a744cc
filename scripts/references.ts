import { writeFileSync } from 'node:fs'
import { references } from './references/pages.ts'

for (const [path, make] of Object.entries(references)) {
  writeFileSync(new URL(`../${path}`, import.meta.url), await make())
  console.log(`Wrote ${path}.`)
}
