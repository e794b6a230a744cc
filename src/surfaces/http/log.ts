import { timestamp } from '../../protocol/commit.ts'

/** It names routes, callers and codes, and never a path, a query, a header or a body. */
export interface LogEntry {
  level: 'info' | 'warn' | 'error'
  event: string
  msg?: string
  [member: string]: string | number | undefined
}

export type Log = (entry: LogEntry) => void

export interface LogSink {
  write(text: string): unknown
  isTTY?: boolean
  writableLength?: number
}

const flushMs = 50
const mostUnread = 4 * 1024 * 1024

/** One JSON object a line, or plain lines at a terminal. A sink that nobody reads loses requests' lines, not memory. */
export function logTo(sink: LogSink): { log: Log; flush(): void } {
  let entries: LogEntry[] = []
  let timer: NodeJS.Timeout | undefined
  let time = ''
  let dropped = 0
  const flush = (): void => {
    clearTimeout(timer)
    timer = undefined
    const head = `{"time":"${time}",`
    const lines = entries.map((entry) => (sink.isTTY ? plain(entry) : head + JSON.stringify(entry).slice(1)))
    entries = []
    if (lines.length > 0) sink.write(`${lines.join('\n')}\n`)
  }
  const log: Log = (entry) => {
    if ((sink.writableLength ?? 0) > mostUnread) return void dropped++
    if (dropped > 0) entries.push({ level: 'warn', event: 'dropped', msg: `${dropped} lines were not logged.` })
    dropped = 0
    entries.push(entry)
    if (!timer) {
      time = timestamp(Date.now())
      timer = setTimeout(flush, flushMs)
    }
    if (entry.event !== 'request') flush()
  }
  return { log, flush }
}

function plain({ msg, stack, method, route, status, code, ms }: LogEntry): string {
  const line = stack ?? msg ?? `${method} ${route} ${status} ${code ? `${code} ` : ''}${ms} ms`
  return String(line).replace(/[^\P{Cc}\n]/gu, '\ufffd')
}
