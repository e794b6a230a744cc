/** A command that writes these to stdout and stderr and exits. An object is written as one line of JSON. */
export function tool({ out = [], err = [], exit = 0 }) {
  const text = (lines) => lines.map((line) => `${typeof line === 'string' ? line : JSON.stringify(line)}\n`).join('')
  return ['sh', '-c', 'printf %s "$1"; printf %s "$2" >&2; exit "$3"', 'tool', text(out), text(err), String(exit)]
}

export const record = (data, more = {}) => ({ format: 'note.summary', version: 1, data, ...more })

/** An envelope as dont writes it: no address and no version. */
export const dont = (more = {}) => ({
  ok: true,
  envelope_version: '0.2',
  cli_version: '1.0.0',
  envelope_kind: 'claim',
  data: {},
  warnings: [],
  hints: [],
  meta: { duration_ms: 1, tx: null, request_id: null },
  ...more,
})

export const dontError = (more = {}) =>
  dont({
    ok: false,
    envelope_kind: 'error',
    hints: undefined,
    data: { code: 'no-evidence', rule_name: null, message: 'No.', remediation: [{ command: 'x', description: 'y' }] },
    ...more,
  })

export const jpError = (code) => ({
  format: 'error',
  version: 0,
  data: { message: 'failed', metadata: { a: 1 }, code },
})
