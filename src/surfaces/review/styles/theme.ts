/** Colours, type and controls. Every pair of text and ground has a contrast of 4.5 or more, in both schemes. */
export const themeStyles = `
:root {
  --page: #f6f7f9; --card: #fff; --sunk: #f1f3f6; --line: #e0e3e9; --edge: #8b93a1;
  --text: #181c25; --muted: #5a6373; --accent: #3b5bdb; --people: #12a08c;
  --info: #2f4ac0; --info-ground: #ebefff;
  --good: #14692f; --good-ground: #e8f7ec; --good-mark: #b4e9c2;
  --bad: #b3232c; --bad-ground: #fdeeee; --bad-mark: #fac5c5;
  --warn: #855400; --warn-ground: #fff3d6;
  --sans: Inter, system-ui, sans-serif;
  --mono: ui-monospace, SFMono-Regular, Menlo, Consolas, "Liberation Mono", monospace;
}
@media (prefers-color-scheme: dark) {
  :root {
    --page: #0f1218; --card: #171b23; --sunk: #1e232d; --line: #2a303c; --edge: #667083;
    --text: #e7eaf0; --muted: #9ba5b6; --accent: #4666e5; --people: #2bbfa9;
    --info: #a3b5ff; --info-ground: #1d2646;
    --good: #74d894; --good-ground: #152a1e; --good-mark: #1f5632;
    --bad: #ff9b9b; --bad-ground: #321b1e; --bad-mark: #6e272d;
    --warn: #f0c262; --warn-ground: #332913;
  }
}
* { box-sizing: border-box; }
body { margin: 0; background: var(--page); color: var(--text); font: 0.875rem/1.5 var(--sans); overflow-wrap: anywhere; }
h1, h2, h3, p, ul, ol, dl, dd, figure { margin: 0; padding: 0; }
h1, .title { font-size: 1.375rem; line-height: 1.3; font-weight: 650; letter-spacing: -0.015em; }
h2, h3 { font-size: 0.9375rem; font-weight: 600; }
b, strong { font-weight: 600; }
a { color: var(--info); text-underline-offset: 0.2em; }
code, kbd, .id, .json { font-family: var(--mono); font-size: 0.8125rem; }
time { white-space: nowrap; }
:focus-visible { outline: 2px solid var(--info); outline-offset: 2px; }
.muted { color: var(--muted); }
.small { font-size: 0.8125rem; }
.card { background: var(--card); border: 1px solid var(--line); border-radius: 10px; }

button, .button, input:not([type=checkbox]) {
  min-height: 2.25rem; padding: 0 0.875rem; border: 1px solid var(--line); border-radius: 8px;
  background: var(--card); color: var(--text); font: inherit;
}
button, .button {
  display: inline-flex; align-items: center; justify-content: center; flex: none;
  font-weight: 550; text-decoration: none; white-space: nowrap; cursor: pointer;
}
button:hover, .button:hover { background: var(--sunk); }
input:not([type=checkbox]) { min-width: 0; padding: 0 0.625rem; border-color: var(--edge); }
::placeholder { color: var(--muted); }
.primary, .primary:hover { border-color: var(--accent); background: var(--accent); color: #fff; }
.primary:hover { filter: brightness(0.92); }
.danger { color: var(--bad); }
.quiet { border-color: transparent; background: none; color: var(--muted); }
[aria-busy] button { opacity: 0.6; cursor: progress; }
@media (pointer: coarse) {
  button, .button, input:not([type=checkbox]) { min-height: 2.75rem; }
  input:not([type=checkbox]) { font-size: 1rem; }
}

.info { --tone: var(--info); --ground: var(--info-ground); }
.good { --tone: var(--good); --ground: var(--good-ground); }
.bad { --tone: var(--bad); --ground: var(--bad-ground); }
.warn { --tone: var(--warn); --ground: var(--warn-ground); }
.plain { --tone: var(--muted); --ground: var(--sunk); }
.badge {
  flex: none; padding: 0.0625rem 0.5rem; border-radius: 1rem; background: var(--ground); color: var(--tone);
  font-size: 0.75rem; font-weight: 600; white-space: nowrap;
}
.badge::first-letter { text-transform: uppercase; }
.notice {
  margin: 1rem 0; padding: 0.75rem 1rem; border: 1px solid color-mix(in srgb, var(--tone) 25%, transparent);
  border-radius: 10px; background: var(--ground);
}
.notice ul { margin-top: 0.25rem; padding-left: 1.25rem; }
.unseen {
  margin: 0 0.125rem; padding: 0 0.25rem; border: 1px dashed var(--warn); border-radius: 4px;
  background: var(--warn-ground); color: var(--warn); font: 0.6875rem var(--mono); unicode-bidi: isolate;
}
`
