import type { Publisher } from '../../output/envelope.ts'
import type { Exchange } from './exchange.ts'
import type { HttpOptions, HttpParts } from './options.ts'
import type { Traffic } from './traffic.ts'

/** What every route is built from. */
export interface Site extends HttpParts {
  options: HttpOptions
  /** Empty, or with a slash in front and none behind. */
  basePath: string
  /** The service's formats, and those of the host's own routes. */
  publisher: Publisher
  traffic: Traffic
}

export interface Route {
  method: 'GET' | 'POST' | 'ANY'
  /** A `:name` is one segment, and a last `*` is anything. */
  path: string
  answer(exchange: Exchange, path: Record<string, string>): Promise<Response>
}
