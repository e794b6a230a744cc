import manifest from '../../package.json' with { type: 'json' }
import { defineCli } from '../entries/output.ts'
import { build } from './build.ts'
import { check } from './check.ts'
import { init } from './init.ts'
import { introspect } from './introspect/command.ts'
import { lint } from './lint.ts'

export default defineCli({
  name: 'waybill',
  version: manifest.version,
  description: 'Tools for the authors of Waybill applications and of their consumers.',
  commands: [init, build, check, lint, introspect],
})
