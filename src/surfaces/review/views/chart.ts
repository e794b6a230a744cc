import { html } from 'hono/html'
import { type CommitSummary, timestamp } from '../../../protocol/commit.ts'
import type { Page } from '../../../protocol/read.ts'
import { activityOf, type Bar } from '../activity.ts'
import { count, type Html, moment } from './text.ts'

const height = 100
const pitch = 10

/** Commits over time, with those of agents stacked on those of people. */
export function activityChart({ items, next }: Page<CommitSummary>): Html {
  const { step, bars } = activityOf(items)
  const peak = Math.max(...bars.map(({ agents, people }) => agents + people))
  const byAgents = bars.reduce((sum, { agents }) => sum + agents, 0)
  const scaled = (commits: number): number => commits && Math.max(2, Math.round((commits / peak) * (height - 2)))
  const bar = ({ from, agents, people }: Bar, at: number): Html => {
    const rect = (kind: string, size: number, base: number): Html =>
      html`<rect class="${kind}" x="${at * pitch + 1}" width="${pitch - 2}" y="${height - base - size}" height="${size}"/>`
    return html`<g><title>${timestamp(from)}: ${agents} by agents, ${people} by people</title>
      ${rect('slot', height, 0)}${rect('people', scaled(people), 0)}${rect('agents', scaled(agents), scaled(people))}</g>`
  }
  const ticks = [0, bars.length / 2, bars.length - 1].map((at) => moment(timestamp((bars[at] as Bar).from)))
  const scale = `Commits per ${step}, at most ${peak.toLocaleString('en')}`
  return html`<figure class="card chart">
    <figcaption>
      <b>${next && 'Latest '}${count(items.length, 'commit')}</b><span class="muted">${scale}</span>
      <span class="key agents">Agents ${byAgents.toLocaleString('en')}</span>
      <span class="key people">People ${(items.length - byAgents).toLocaleString('en')}</span>
    </figcaption>
    <svg role="img" aria-label="${scale}" viewBox="0 0 ${bars.length * pitch} ${height}" preserveAspectRatio="none">${bars.map(bar)}</svg>
    <p class="axis">${ticks}</p>
  </figure>`
}
