import type { Exchange } from './exchange.ts'

/** Where the OpenTelemetry API keeps what an application has registered. Looking here loads nothing. */
const registry = Symbol.for('opentelemetry.js.api.1')

export function isTraced(): boolean {
  return (globalThis as { [registry]?: { trace?: unknown } })[registry]?.trace !== undefined
}

/** Runs a request in a server span, under the caller's `traceparent`. Like the log, it holds no content. */
export async function traced(exchange: Exchange, respond: () => Promise<Response>): Promise<Response> {
  const { context, propagation, trace, SpanKind, SpanStatusCode } = await import('@opentelemetry/api')
  const { method, headers } = exchange.request
  // A span that is active already is the surrounding server's, which has read the headers itself.
  const parent = trace.getActiveSpan()
    ? context.active()
    : propagation.extract(context.active(), Object.fromEntries(headers))
  return trace.getTracer('waybill').startActiveSpan(method, { kind: SpanKind.SERVER }, parent, async (span) => {
    const response = await respond()
    const { route, code, tx, workspace } = exchange.entry(response.status)
    span.updateName(`${method} ${route}`).setAttributes({
      'http.request.method': method,
      'http.route': route,
      'http.response.status_code': response.status,
      'waybill.code': code,
      'waybill.tx': tx,
      'waybill.workspace': workspace,
    })
    if (response.status >= 500) span.setStatus({ code: SpanStatusCode.ERROR })
    span.end()
    return response
  })
}
