import { member } from '../json/value.ts'

export interface CodeEntry {
  /** A section of OpenEik, or the code itself where the rule is Waybill's own. */
  rule: string
  exit: number
  status: number
  meaning: string
}

const refusal = (status: number, rule: string, meaning: string): CodeEntry => ({ rule, exit: 1, status, meaning })

/** Every code that Waybill itself answers with. Exit codes, HTTP statuses and the reference page derive from it. */
export const codes = {
  'json-invalid': refusal(400, 'III.6', 'The input is not JSON, or is JSON that cannot be kept as sent.'),
  'too-large': refusal(413, 'XVII.12.6', 'The input is past a limit on size, depth or number.'),
  'envelope-format': refusal(400, 'XVII.2.1', 'The envelope has a format that is not implemented.'),
  'envelope-schema': refusal(400, 'XVII.2.1', 'A member of the envelope is missing, unknown or malformed.'),
  'envelope-required': refusal(400, 'XVII.8.3', 'This writer must send its commands in an envelope.'),
  'person-mismatch': refusal(403, 'XVII.4.2.1', 'The credential may not act for the person named.'),
  'not-permitted': refusal(403, 'XVII.12.6', 'The caller may not do this.'),
  'mode-not-allowed': refusal(403, 'XVII.6.4.1', 'The change is held for review: propose it.'),
  'mode-not-implemented': refusal(422, 'XVII.6.4.3', 'This processor does not implement the mode.'),
  'operation-reused': refusal(422, 'XVII.3.3', 'The operation id was already used for a different envelope.'),
  'operation-in-progress': refusal(409, 'XVII.3.3', 'The operation is still being applied. Send it again shortly.'),
  'target-unknown': refusal(404, 'XVII.5.1', 'The ref or the base version is not one that the store keeps.'),
  'base-moved': refusal(409, 'XVII.5.3', 'The envelope asked for its base exactly, and the store has moved on.'),
  'kind-unknown': refusal(422, 'V.1', 'No command has this kind.'),
  'member-unknown': refusal(422, 'V.1', 'The input has a member that its schema does not define.'),
  'schema-invalid': refusal(422, 'III.3.2', 'A value does not fit its schema.'),
  'precondition-missing': refusal(422, 'XVII.9.1', 'The command does not say what state it was made from.'),
  'precondition-target': refusal(422, 'XVII.9.1.1', 'The precondition names a record that is not there.'),
  'revision-conflict': refusal(409, 'V.3.1', 'The record has changed since it was read. Read it again.'),
  'state-conflict': refusal(409, 'V.3', 'The state has changed since it was read. Read it again.'),
  'hash-conflict': refusal(409, 'V.3', 'The content has changed since it was read. Read it again.'),
  'record-missing': refusal(404, 'V.5', 'There is no such record, or none that the caller may see.'),
  'record-in-use': refusal(422, 'I.7', 'Another record still refers to the one being deleted.'),
  'id-duplicate': refusal(409, 'I.6.1', 'A record with this id exists already.'),
  'ref-missing': refusal(422, 'I.7', 'A reference names a record that is not there.'),
  'unique-violation': refusal(422, 'unique-violation', 'Another record has the same unique key.'),
  'proposal-stale': refusal(409, 'proposal-stale', 'The proposal would no longer make the changes that it showed.'),
  'not-undoable': refusal(422, 'not-undoable', 'The operation cannot be taken back.'),
  unauthenticated: refusal(401, 'XVII.4.2.1', 'The credential is missing, unknown, expired or revoked.'),
  'plugin-failed': refusal(502, 'plugin-failed', 'A plugin failed. Its status is in `metadata.plugin_exit_code`.'),
  usage: { rule: 'usage', exit: 2, status: 400, meaning: 'The arguments or the request are wrong.' },
  'store-busy': { rule: 'store-busy', exit: 3, status: 503, meaning: 'The store is overloaded. Send the same again.' },
  'store-unavailable': { rule: 'store-unavailable', exit: 3, status: 503, meaning: 'The store cannot be used now.' },
  configuration: { rule: 'configuration', exit: 3, status: 503, meaning: 'A definition or a setting is wrong.' },
  internal: { rule: 'internal', exit: 4, status: 500, meaning: 'A fault in the application or in Waybill.' },
  'format-too-old': { rule: 'format-too-old', exit: 20, status: 406, meaning: 'The pinned version was removed.' },
  'format-too-new': { rule: 'format-too-new', exit: 21, status: 406, meaning: 'The pinned version is not served yet.' },
} as const satisfies Record<string, CodeEntry>

export type Code = keyof typeof codes

/** The entry for any code. An author's own code is an ordinary refusal. */
export function entryOf(code: string): CodeEntry {
  return member<CodeEntry>(codes, code) ?? refusal(422, code, "A rule of the application's own.")
}
