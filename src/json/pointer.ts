import { isObject, type Json, member } from './value.ts'

export type Path = readonly (string | number)[]

/** The RFC 6901 pointer to a path. */
export function toPointer(path: Path): string {
  return path.map((step) => `/${String(step).replaceAll('~', '~0').replaceAll('/', '~1')}`).join('')
}

/** The steps of an RFC 6901 pointer, or nothing if it is not one. */
export function parsePointer(pointer: string): string[] | undefined {
  if (pointer === '') return []
  if (!pointer.startsWith('/') || /~(?![01])/.test(pointer)) return undefined
  return pointer
    .slice(1)
    .split('/')
    .map((step) => step.replaceAll('~1', '/').replaceAll('~0', '~'))
}

export function isArrayIndex(step: string | number): boolean {
  return /^(0|[1-9]\d*)$/.test(String(step))
}

export function valueAt(root: Json | undefined, path: Path): Json | undefined {
  let value = root
  for (const step of path) {
    if (Array.isArray(value)) value = isArrayIndex(step) ? value[Number(step)] : undefined
    else if (isObject(value)) value = member(value, String(step))
    else return undefined
  }
  return value
}
