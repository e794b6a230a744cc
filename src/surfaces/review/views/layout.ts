import { html } from 'hono/html'
import type { Caller } from '../../../protocol/caller.ts'
import { assets } from '../assets.ts'
import { type Html, name } from './text.ts'

/** What a view gives. In `body`, an element with `data-live` and an id is brought up to date as the log grows. */
export interface Screen {
  title: string
  section?: 'inbox' | 'timeline'
  body: Html
}

const shortcuts = [
  ['j', 'Next in the list'],
  ['k', 'Previous in the list'],
  ['a', 'Go to Accept'],
  ['r', 'Go to the reason for rejecting'],
  ['u', 'Preview an undo'],
  ['/', 'Go to the filters'],
  ['i', 'Inbox'],
  ['t', 'Timeline'],
  ['?', 'This list'],
]

const help = html`<aside id="keys" class="card" popover aria-label="Keyboard shortcuts">
  <h2>Keyboard shortcuts</h2>
  <dl>${shortcuts.map(([key, meaning]) => html`<dt><kbd>${key}</kbd></dt><dd>${meaning}</dd>`)}</dl>
  <label><input type="checkbox" id="keys-on" checked> Use these shortcuts</label>
</aside>`

function masthead(app: string, { person }: Caller, section: Screen['section']): Html {
  const tab = (view: string, label: string): Html =>
    html`<a href="${view}" data-key="${view[0]}" aria-current="${String(view === section)}">${label}</a>`
  return html`<header class="masthead">
    <a class="skip button" href="#main">Skip to the content</a>
    <span class="brand"><img src="${assets.icon.name}" alt="" width="24" height="24"><span>${app}</span></span>
    <nav aria-label="Views">${tab('inbox', 'Inbox')}${tab('timeline', 'Timeline')}</nav>
    <span id="connection" role="status"></span>
    <button type="button" class="quiet keys" popovertarget="keys" data-key="?">Shortcuts</button>
    <form method="post" action="sign-out"><b>${name(person)}</b><button class="quiet">Sign out</button></form>
    ${help}
  </header>`
}

/** The whole document. `tx` is where the log stood before the screen was made. */
export function layout(app: string, caller: Caller | undefined, { title, section, body }: Screen, tx?: number): Html {
  return html`<!doctype html>
<html lang="en">
<head>
  <meta charset="utf-8">
  <meta name="viewport" content="width=device-width, initial-scale=1">
  <meta name="color-scheme" content="light dark">
  <title>${title} · ${app}</title>
  <link rel="icon" href="${assets.icon.name}">
  <link rel="stylesheet" href="${assets.styles.name}">
  <script type="module" src="${assets.script.name}"></script>
</head>
<body data-tx="${tx}">
  ${caller && masthead(app, caller, section)}
  <main id="main">${body}</main>
</body>
</html>`
}
