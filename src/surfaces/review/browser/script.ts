import { sendFormsOnce } from './forms.ts'
import { bindKeys } from './keys.ts'
import { followLog, swapRegion } from './live.ts'
import { localiseTimes } from './times.ts'

/**
 * The page's script is the source text of these functions, so it needs no build step and survives any bundler. Each must
 * therefore stand alone: it uses only its parameters and the browser's globals, and names no inner function, since a
 * compiler that keeps names would wrap that in a helper of its own.
 */
export const script = [
  `(${followLog})(${swapRegion}, ${localiseTimes})`,
  `(${bindKeys})()`,
  `(${sendFormsOnce})()`,
].join(';\n')
