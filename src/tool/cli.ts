import manifest from '../../package.json' with { type: 'json' }
import { defineCli } from '../entries/output.ts'
import { check } from './check.ts'
import { lint } from './lint.ts'

export default defineCli({
  name: 'waybill',
  version: manifest.version,
  description: 'Tools for the authors of Waybill applications and of their consumers.',
  commands: [check, lint],
})
