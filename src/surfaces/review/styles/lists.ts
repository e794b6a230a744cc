/** The list of proposals, and the timeline with its filters and chart. */
export const listStyles = `
.tabs { display: flex; margin: 1rem 0 0.75rem; padding: 3px; border: 1px solid var(--line); border-radius: 10px; background: var(--sunk); }
.tabs a {
  flex: 1; padding: 0.375rem 0; border-radius: 7px; color: var(--muted);
  font-size: 0.8125rem; font-weight: 550; text-align: center; text-decoration: none;
}
.tabs a[aria-current=true] { background: var(--card); color: var(--text); box-shadow: 0 0 0 1px var(--line); }
.rows { overflow: hidden; list-style: none; }
.rows > li + li { border-top: 1px solid var(--line); }
.subject { font-size: 0.875rem; font-weight: 600; }
.subject a { color: inherit; text-decoration: none; }
.subject a:hover, a.id:hover { text-decoration: underline; }
a.id { color: inherit; text-decoration: none; }
.notice a.id { display: inline-block; color: var(--info); text-decoration: underline; }

.queue .rows a {
  display: grid; grid-template-columns: minmax(0, 1fr) auto; gap: 0.125rem 0.75rem; align-items: start;
  padding: 0.75rem 1rem; color: inherit; text-decoration: none; outline-offset: -2px;
}
.queue .rows a:hover { background: var(--sunk); }
.queue .rows a[aria-current=true] { background: var(--info-ground); box-shadow: inset 3px 0 var(--accent); }
.queue [aria-current=true] .badge { background: var(--card); }
.queue .subject { display: -webkit-box; -webkit-box-orient: vertical; -webkit-line-clamp: 3; overflow: hidden; }
.queue .meta { grid-column: 1 / -1; }

.commits > li { display: flex; align-items: start; justify-content: space-between; gap: 1rem; padding: 0.75rem 1rem; }
.commits > li:focus-within { background: var(--sunk); }
.commits > li > div { display: grid; gap: 0.125rem; }
.touched { display: flex; flex-wrap: wrap; gap: 0 1rem; list-style: none; font-size: 0.8125rem; }
.touched li { color: var(--tone, var(--muted)); }
.touched a { color: var(--text); }

.filters { display: flex; flex-wrap: wrap; align-items: end; gap: 0.75rem; margin: 1rem 0; }
.filters label { flex: 1 1 8rem; }
.chart { margin-bottom: 1rem; padding: 0.875rem 1rem 0.625rem; }
.chart figcaption { display: flex; flex-wrap: wrap; align-items: baseline; gap: 0.125rem 0.875rem; }
.chart figcaption span { font-size: 0.8125rem; }
.chart figcaption .muted { flex: 1 0 auto; }
.chart svg { display: block; width: 100%; height: 6.5rem; margin-top: 0.75rem; border-bottom: 1px solid var(--edge); }
.chart .agents { --series: var(--accent); }
.chart .people { --series: var(--people); }
.chart .slot { --series: var(--sunk); opacity: 0.5; }
.chart g:hover .slot { opacity: 1; }
.chart rect { fill: var(--series); }
.key::before { content: ""; display: inline-block; width: 0.625rem; height: 0.625rem; margin-right: 0.375rem; border-radius: 2px; background: var(--series); }
.axis { display: flex; justify-content: space-between; margin-top: 0.375rem; color: var(--muted); font-size: 0.75rem; }
@media (max-width: 44rem) {
  .axis time:nth-child(2) { display: none; }
  .filters > button, .filters > .button { flex: 1 1 8rem; }
}
`
