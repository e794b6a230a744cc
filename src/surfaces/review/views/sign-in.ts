import { html } from 'hono/html'
import { commandLine } from '../../../protocol/shell.ts'
import { assets } from '../assets.ts'
import type { Screen } from './layout.ts'
import { hiddenFields, notice } from './parts.ts'

export function signInScreen(app: string, next: string | undefined, problem?: string): Screen {
  const body = html`<form class="card alone" method="post" action="sign-in">
    <img src="${assets.icon.name}" alt="" width="40" height="40">
    <h1>Sign in to ${app}</h1>
    <p class="muted">Review what agents propose, see who changed what, and take it back.</p>
    ${problem && notice('bad', problem)}
    ${hiddenFields({ next })}
    <label>Token <input type="password" name="token" autocomplete="current-password" required autofocus></label>
    <button class="primary">Sign in</button>
    <p class="muted small">Whoever runs the store can make one:<br>
      <code>${commandLine(app, 'token', 'create', '--person', 'NAME')}</code></p>
  </form>`
  return { title: 'Sign in', body }
}
