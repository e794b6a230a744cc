/** The masthead, and how each view is laid out on a wide screen and on a narrow one. */
export const frameStyles = `
.masthead {
  display: flex; align-items: center; gap: 0 0.5rem; padding: 0 1.5rem;
  border-bottom: 1px solid var(--line); background: var(--card);
}
.masthead form, .brand { display: flex; align-items: center; gap: 0.5rem; min-width: 0; }
.masthead form b, .brand span { overflow: hidden; text-overflow: ellipsis; white-space: nowrap; }
.brand { margin-right: 1rem; font-size: 1rem; font-weight: 650; }
.masthead nav { display: flex; margin-right: auto; }
.masthead nav a {
  padding: 1rem 0.75rem 0.875rem; border-bottom: 2px solid transparent;
  color: var(--muted); font-weight: 550; text-decoration: none; white-space: nowrap;
}
.masthead nav a[aria-current=true] { border-color: var(--accent); color: var(--text); }
.skip { position: absolute; top: -4rem; }
.skip:focus { top: 0.5rem; }
#connection { color: var(--muted); font-size: 0.8125rem; white-space: nowrap; }
#connection[data-state]::before {
  content: ""; display: inline-block; width: 0.5rem; height: 0.5rem; margin-right: 0.375rem;
  border-radius: 50%; background: var(--warn);
}
#connection[data-state=Live]::before { background: var(--people); }
#keys { padding: 1.25rem 1.5rem; color: inherit; }
#keys::backdrop { background: #0007; }
#keys dl { display: grid; grid-template-columns: auto 1fr; gap: 0.5rem 0.75rem; margin: 1rem 0; }
kbd { padding: 0.125rem 0.4375rem; border: 1px solid var(--line); border-radius: 5px; background: var(--sunk); }

main { max-width: 84rem; margin: auto; padding: 1.75rem 1.5rem 3rem; }
.column { max-width: 60rem; margin: auto; }
.alone { display: grid; gap: 0.875rem; max-width: 25rem; margin: 10vh auto 0; padding: 2rem; }
.alone .notice { margin: 0; }
.alone label, .filters label { display: grid; gap: 0.25rem; font-size: 0.8125rem; font-weight: 550; }
.alone input, .filters input { width: 100%; font-weight: 400; }
.heading { display: flex; flex-wrap: wrap; align-items: center; gap: 0.5rem; margin: 1.5rem 0 0.75rem; }
.column > .heading:first-child { flex-wrap: nowrap; align-items: start; justify-content: space-between; margin: 0; }
.meta { display: flex; flex-wrap: wrap; align-items: center; gap: 0.125rem 0.875rem; color: var(--muted); font-size: 0.8125rem; }
.meta b, .meta .who { color: var(--text); font-weight: 550; }
.meta a { color: inherit; text-decoration-color: color-mix(in srgb, currentColor 35%, transparent); }
.column > .meta, #standing .meta { margin-top: 0.5rem; }
.actions { display: flex; flex-wrap: wrap; align-items: center; gap: 0.75rem; margin: 1rem 0; padding: 0.75rem; }
.actions > p, .actions > input { flex: 1 1 16rem; }
.actions > p { padding-left: 0.25rem; }
.reject { display: flex; flex: 1 1 18rem; min-width: 0; gap: 0.5rem; }
.reject input { flex: 1; }
.empty { padding: 3rem 1.5rem; border: 1px dashed var(--line); border-radius: 10px; color: var(--muted); text-align: center; }
.empty strong { color: var(--text); }
.pager { display: flex; align-items: center; gap: 0.5rem; margin-top: 1rem; }
.pager span { margin-right: auto; color: var(--muted); }
.colophon { margin-top: 1.25rem; }

.inbox { display: grid; grid-template-columns: 23rem minmax(0, 1fr); gap: 2rem; align-items: start; }
.pane > .empty { margin-top: 2.75rem; padding: 8rem 1.5rem; }
.back { display: none; margin-bottom: 0.5rem; padding: 0.25rem 0; text-decoration: none; }

@media (max-width: 60rem) {
  .inbox { display: block; }
  .inbox.chosen .queue, .inbox:not(.chosen) .pane { display: none; }
  .back { display: inline-block; }
}
@media (max-width: 44rem) {
  .masthead { flex-wrap: wrap; padding: 0.375rem 1rem 0; }
  .masthead nav { order: 1; flex: 1 0 60%; margin-left: -0.75rem; }
  .masthead nav a { padding: 0.625rem 0.75rem; }
  .masthead form { max-width: 55%; margin-right: -0.875rem; }
  .brand { flex: 1 0 35%; }
  #connection { order: 2; }
  .keys { display: none; }
  main { padding: 1.25rem 1rem 2rem; }
  .alone { margin-top: 4vh; padding: 1.5rem; }
  .actions > form, .actions .primary { flex-grow: 1; }
  .actions > form { display: flex; }
}
`
