/** The field-by-field diff. Signs tell before from after as well as colour does. */
export const changeStyles = `
.change { position: relative; margin-bottom: 0.75rem; overflow: hidden; }
.change header { display: flex; flex-wrap: wrap; align-items: baseline; gap: 0.125rem 0.625rem; padding: 0.625rem 1rem; }
.change header .meta { flex-basis: 100%; }
.payload, .unchanged { padding: 0.625rem 1rem; border-top: 1px solid var(--line); }
.fields { width: 100%; border-collapse: collapse; table-layout: fixed; }
.fields tr { border-top: 1px solid var(--line); }
.fields th, .fields td { padding: 0.4375rem 1rem; text-align: left; vertical-align: baseline; }
.fields th { color: var(--muted); font-size: 0.8125rem; font-weight: 500; }
.fields thead th { padding-block: 0.25rem; background: var(--sunk); font-size: 0.75rem; }
.fields thead th:first-child { width: 10rem; }
.fields thead th + th { padding-left: 1.75rem; }
.fields td { position: relative; padding-left: 1.75rem; }
.fields td::before { position: absolute; left: 0.75rem; color: var(--tone); }
.before { --tone: var(--bad); --mark: var(--bad-mark); background: var(--bad-ground); }
.after { --tone: var(--good); --mark: var(--good-mark); background: var(--good-ground); }
.before::before { content: "−"; }
.after::before { content: "+"; }
.absent { color: var(--muted); font-style: italic; }
.string, .json { white-space: break-spaces; }
.string::before { content: "“"; color: var(--muted); }
.string::after { content: "”"; color: var(--muted); }
mark { border-radius: 3px; background: var(--mark); color: inherit; }
@media (max-width: 44rem) {
  .fields thead { position: absolute; clip-path: inset(50%); }
  .fields tr, .fields tbody th, .fields td { display: block; }
  .fields tbody th { padding-block: 0.3125rem; }
  .fields thead th:first-child { width: auto; }
}
`
