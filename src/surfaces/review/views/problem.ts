import { html } from 'hono/html'
import { entryOf } from '../../../protocol/codes.ts'
import type { ErrorData } from '../../../protocol/outcome.ts'
import type { Screen } from './layout.ts'
import { notice } from './parts.ts'
import { prose } from './text.ts'

const titles: Record<number, string> = {
  403: 'Not allowed',
  404: 'Not found',
  500: 'Something went wrong',
  503: 'Unavailable just now',
}

export function problemScreen({ code, message }: ErrorData): Screen {
  const title = titles[entryOf(code).status] ?? 'That was refused'
  const body = html`<section class="card alone">
    <h1>${title}</h1>
    ${notice('bad', prose(message))}
    <p class="muted small">Code <code>${code}</code></p>
    <a class="button" href="inbox">Go to the inbox</a>
  </section>`
  return { title, body }
}
