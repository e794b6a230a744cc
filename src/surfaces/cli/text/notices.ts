import type { ErrorData, Hint, Warning } from '../../../protocol/outcome.ts'
import type { View } from './view.ts'

/** An error, then what is unmet (or the command's own `detail`), then what to run next. */
export function errorView({ code, message, unmet_clauses, remediation, metadata }: ErrorData, detail?: View): View {
  const unmet = unmet_clauses.flatMap(({ clause, fix }): View[] => [
    ...(clause === message ? [] : [{ line: [`  ${clause}`] }]),
    ...(fix ? [{ line: [{ text: '  fix: ', tone: 'faint' } as const, fix] }] : []),
  ])
  return [
    { line: [{ text: 'error', tone: 'bad' }, `: ${message} `, { text: `[${code}]`, tone: 'faint' }] },
    detail ?? unmet,
    typeof metadata.operation_id === 'string'
      ? { line: [{ text: `  operation ${metadata.operation_id}`, tone: 'faint' }] }
      : [],
    hintsView(remediation),
  ]
}

export function warningsView(warnings: readonly Warning[]): View {
  return warnings.map(({ rule_name, message, suggested_remediation }) => ({
    line: [
      { text: 'warning', tone: 'warning' },
      `: ${[message, suggested_remediation].filter(Boolean).join(' ')} `,
      { text: `[${rule_name}]`, tone: 'faint' },
    ],
  }))
}

/** Each hint is a line that can be pasted whole into a shell. */
export function hintsView(hints: readonly Hint[]): View {
  return hints.map(({ command, description }) => ({
    line: ['  ', { text: command, tone: 'strong' }, { text: `  # ${description}`, tone: 'faint' }],
  }))
}
