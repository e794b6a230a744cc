import { randomBytes, timingSafeEqual } from 'node:crypto'
import { setImmediate as nextTurnOfLoop } from 'node:timers/promises'
import { sha256 } from '../json/canonical.ts'
import { newId } from '../processor/batch-state.ts'
import { type Caller, isWorkspace } from '../protocol/caller.ts'
import { timestamp } from '../protocol/commit.ts'
import type { Engine } from './engine.ts'
import { OwnCollection } from './records/own-collection.ts'

export interface TokenSummary extends Pick<Caller, 'person' | 'actsFor' | 'grants' | 'claims'> {
  id: string
  agent?: string
  createdAt: string
  expiresAt: string
  revokedAt?: string
}

/** Only the hash of a token's secret is kept. It lives in the token's own workspace, and moves with it. */
export const tokens = new OwnCollection<TokenSummary & { hash: string }>('tokens')

export const tokenPrefix = 'wbt.'

export function mintToken(workspace: string): { id: string; token: string; hash: string } {
  const id = newId('token')
  const token = `${tokenPrefix}${Buffer.from(workspace).toString('base64url')}.${id.slice('token:'.length)}.${randomBytes(32).toString('base64url')}`
  return { id, token, hash: sha256(token) }
}

const lookups = new WeakMap<Engine, Map<string, Promise<Caller | undefined>>>()

/**
 * The caller that a Waybill token stands for, if it is in force. Requests that arrive together share one look-up, which
 * starts after all of them, so that a revocation holds at once and nothing is cached.
 */
export function callerOfToken(engine: Engine, token: string): Promise<Caller | undefined> {
  const pending = lookups.get(engine) ?? new Map<string, Promise<Caller | undefined>>()
  let lookup = pending.get(token)
  if (!lookup) {
    lookup = nextTurnOfLoop().then(() => {
      pending.delete(token)
      return lookUp(engine, token)
    })
    lookups.set(engine, pending.set(token, lookup))
  }
  return lookup
}

async function lookUp(engine: Engine, token: string): Promise<Caller | undefined> {
  const [, encoded = '', ulid] = /^wbt\.([\w-]{1,200})\.(\w{26})\.[\w-]{43}$/.exec(token) ?? []
  const workspace = Buffer.from(encoded, 'base64url').toString()
  if (!isWorkspace(workspace)) return undefined
  const kept = await engine.read(workspace, ({ source }) => tokens.get(source, `token:${ulid}`))
  if (!kept || !timingSafeEqual(Buffer.from(kept.hash), Buffer.from(sha256(token))) || !inForce(kept, engine.now()))
    return undefined
  const { id, person, agent, actsFor, grants, claims } = kept
  return {
    person,
    workspace,
    token: id,
    // Every surface fills this in, and copying an object is several times quicker if it gains no member.
    surface: undefined,
    actsFor,
    grants,
    claims,
    ...(agent !== undefined && { agent: { name: agent }, client: agent }),
  }
}

export function inForce(token: TokenSummary | undefined, nowMs: number): boolean {
  return token !== undefined && token.revokedAt === undefined && token.expiresAt > timestamp(nowMs)
}
