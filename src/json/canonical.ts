import { hash } from 'node:crypto'
import canonicalize from 'canonicalize'

/** The RFC 8785 form of a JSON value. */
export function canonical(value: unknown): string {
  return canonicalize(value) as string
}

export function sha256(text: string): string {
  return hash('sha256', text, 'hex')
}

/** SHA-256 over the canonical form, as 64 lower-case hexadecimal digits. */
export function digestOf(value: unknown): string {
  return sha256(canonical(value))
}
