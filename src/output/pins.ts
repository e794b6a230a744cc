import { WaybillError } from '../protocol/failure.ts'
import { quoted } from '../protocol/refusal.ts'
import type { Format } from './format.ts'

/** One requested version. With no address it is for the primary format. */
export interface Pin {
  address?: string
  version: number
}

/** The version to emit for each pinned address. */
export type Versions = ReadonlyMap<string, number>

/** Reads `N` and `ADDRESS=N`, several to a text if commas part them. Throws `usage`. */
export function parsePins(texts: readonly string[]): Pin[] {
  const pins: Pin[] = []
  for (const text of texts.flatMap((each) => each.split(','))) {
    const [, address, digits] = /^\s*(?:([^=\s]+)=)?(\d+)\s*$/.exec(text) ?? []
    if (!digits) throw new WaybillError('usage', `${quoted(text)} is not a format version. Write N or ADDRESS=N.`)
    if (pins.some((pin) => pin.address === address)) throw pinnedTwice(address)
    pins.push({ address, version: Number(digits) })
  }
  return pins
}

/**
 * Checks pins against what one invocation emits, before any work is done.
 * Throws `usage`, `format-too-old` or `format-too-new`.
 */
export function checkPins(pins: readonly Pin[], emitted: readonly Format[], primary: Format | undefined): Versions {
  const versions = new Map<string, number>()
  const pinned = pins.map(({ address, version }) => {
    const format = address === undefined ? primary : emitted.find((each) => each.address === address)
    if (!format) throw notPinnable(address, emitted)
    if (versions.has(format.address)) throw pinnedTwice(format.address)
    versions.set(format.address, version)
    return { format, version }
  })
  for (const { format, version } of pinned) {
    const served = [format.version, ...format.older.map((older) => older.version)]
    if (served.includes(version)) continue
    const [code, what] =
      version > format.version
        ? ['format-too-new', 'is newer than this build']
        : ['format-too-old', 'is no longer served']
    throw new WaybillError(code, `Version ${version} of ${format.address} ${what}. Served: ${served.join(', ')}.`, {
      metadata: { format: format.address, requested: Math.min(version, Number.MAX_SAFE_INTEGER), served },
    })
  }
  return versions
}

function pinnedTwice(address: string | undefined): WaybillError {
  return new WaybillError(
    'usage',
    `${address ? quoted(address) : 'The primary format'} is pinned twice. Give one version.`,
  )
}

function notPinnable(address: string | undefined, emitted: readonly Format[]): WaybillError {
  if (address === 'error') return new WaybillError('usage', 'The error format cannot be pinned: it only ever grows.')
  if (emitted.length === 0) {
    return new WaybillError('usage', 'This invocation emits no machine format to pin. Ask for JSON, or drop the pin.')
  }
  const what = address === undefined ? 'no primary format' : `no ${quoted(address)}`
  return new WaybillError(
    'usage',
    `This invocation emits ${what}. It emits: ${emitted.map((f) => f.address).join(', ')}.`,
  )
}
