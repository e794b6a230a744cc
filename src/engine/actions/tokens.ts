import { pageFormatOf } from '../../define/page-format.ts'
import { shape } from '../../json/shapes.ts'
import type { JsonObject } from '../../json/value.ts'
import { fits, isRight } from '../../protocol/caller.ts'
import { WaybillError } from '../../protocol/failure.ts'
import { envelopeMembers } from '../../protocol/operation.ts'
import { quoted } from '../../protocol/refusal.ts'
import { type Action, builtInFormat, inputOf, ownPage, type Paged, pageMembers, success } from '../action.ts'
import { timeText } from '../entry.ts'
import { mintToken, type TokenSummary, tokens } from '../tokens.ts'

const { anyObject, array, object, string } = shape
const units = { s: 1, m: 60, h: 3600, d: 86_400 }

export const durationSchema = (description: string): ReturnType<typeof string> =>
  string(description, { pattern: '^[1-9]\\d{0,4}[smhd]$' })

export function secondsOf(duration: string): number {
  return Number.parseInt(duration, 10) * units[duration.at(-1) as keyof typeof units]
}

const summaryFormat = builtInFormat<TokenSummary>('token.summary', 'A token, without its secret.', () =>
  object({
    id: string(),
    person: string(),
    'agent?': string(),
    'grants?': array(string()),
    'actsFor?': array(string()),
    'claims?': anyObject,
    createdAt: string(),
    expiresAt: string(),
    'revokedAt?': string(),
  }),
)
const pageFormat = pageFormatOf(summaryFormat)
const secretFormat = builtInFormat<{ token: string; id: string; expiresAt: string }>(
  'token.secret',
  'A new token. It is shown only once.',
  () => object({ token: string(), id: string(), expiresAt: string() }),
)
secretFormat.lines = ({ token }) => [token]

const withoutHash = ({ hash: _, ...summary }: TokenSummary & { hash: string }): TokenSummary => summary

export interface TokenInput {
  person: string
  agent?: string
  grant?: string[]
  actsFor?: string[]
  claims?: JsonObject
  expiresIn?: string
}

export function tokenActions(actionNames: () => Iterable<string>): Action[] {
  const create: Action<TokenInput> = {
    name: 'token.create',
    description: 'Make a token for a person, or for an agent of a person, in this workspace.',
    needs: 'admin',
    readOnly: false,
    takes: inputOf(() => ({
      person: envelopeMembers.person,
      'agent?': {
        ...envelopeMembers.agent.properties?.name,
        description: "Makes it an agent's token, which can never accept a proposal.",
      },
      'grant?': array(
        string(),
        'Allow only these: read, write, propose, review, an action such as task.update, or task.*.',
        { minItems: 1 },
      ),
      'actsFor?': array(envelopeMembers.person, 'Other people whom it may act for.'),
      'claims?': { ...anyObject, description: 'A JSON object for scopes and the policy to read.' },
      'expiresIn?': durationSchema('How long it lasts, such as 12h or 90d. The default is 30d.'),
    })),
    emits: [secretFormat],
    async run({ grant: grants, expiresIn = '30d', ...holder }, { engine, caller }) {
      const unknown = grants?.find((grant) => !isRight(grant) && ![...actionNames()].some((name) => fits(name, grant)))
      if (unknown !== undefined)
        throw new WaybillError(
          'usage',
          `${quoted(unknown)} is not read, write, propose, review or the name of an action.`,
        )
      const { id, token, hash } = mintToken(caller.workspace)
      return engine.write(caller.workspace, {
        repeatable: true,
        async run(ledger) {
          const expiresAt = timeText(ledger.time + secondsOf(expiresIn))
          await ledger.keep((keep) =>
            keep(tokens, id, { id, ...holder, grants, createdAt: timeText(ledger.time), expiresAt, hash }),
          )
          return success(secretFormat, { token, id, expiresAt })
        },
      })
    },
  }
  return [create, list, revoke]
}

const list: Action<Paged> = {
  name: 'token.list',
  description: 'List the tokens of this workspace.',
  needs: 'admin',
  readOnly: true,
  takes: inputOf(() => pageMembers),
  emits: [pageFormat],
  async run(paged, context) {
    const { items, next } = await ownPage(tokens, {}, paged, context)
    return success(pageFormat, { items: items.map(withoutHash), next })
  },
}

const revoke: Action<{ id: string }> = {
  name: 'token.revoke',
  description: 'End a token at once, with its open streams and proposals.',
  needs: 'admin',
  readOnly: false,
  destructive: true,
  takes: inputOf(() => ({ id: string('The id of the token, from `token list`.') })),
  emits: [summaryFormat],
  positional: ['id'],
  run: ({ id }, { engine, caller }) =>
    engine.write(caller.workspace, {
      repeatable: true,
      async run(ledger) {
        const token = await tokens.get(ledger.source, id)
        // What was given may be a secret by mistake, so it is not repeated.
        if (!token)
          throw new WaybillError('record-missing', 'There is no token with this id. Give one from `token list`.')
        const revoked = { revokedAt: timeText(ledger.time), ...token }
        await ledger.keep((keep) => keep(tokens, id, revoked))
        return success(summaryFormat, withoutHash(revoked))
      },
    }),
}
