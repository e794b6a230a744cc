import { html } from 'hono/html'

/** Markup. The `html` template escapes every string that is put into it. */
export type Html = ReturnType<typeof html>

/** Runs of what draws nothing, passes for a space or reorders its neighbours. Spaces, tabs and newlines are plain. */
const unseen = /((?:(?![ \t\n])[\p{Cc}\p{Cf}\p{Z}\p{Default_Ignorable_Code_Point}\u2800]){1,16})/u
/** Emoji and several scripts cannot be written without these. */
const typographic = /^(?:\u00a0|\u202f|\u200c|\u200d|\ufe0f|\r)+$/

function codePoints(run: string): string {
  return [...run].map((each) => `U+${each.codePointAt(0)?.toString(16).toUpperCase().padStart(4, '0')}`).join(' ')
}

function revealed(text: string, leave?: RegExp): (Html | string)[] {
  return text
    .split(unseen)
    .map((part, at) =>
      at % 2 === 0 || leave?.test(part) ? part : html`<span class="unseen">${codePoints(part)}</span>`,
    )
}

/** A writer's value, with every character visible. */
export function exact(text: string): Html {
  return html`${revealed(text)}`
}

/** A writer's name for something. It cannot turn the words around it. */
export function name(text: string): Html {
  return html`<bdi>${revealed(text)}</bdi>`
}

/** A writer's sentence. */
export function prose(text: string): Html {
  return html`<bdi>${revealed(text, typographic)}</bdi>`
}

export function count(number: number, noun: string): string {
  return `${number.toLocaleString('en')} ${noun}${number === 1 ? '' : 's'}`
}

/** A time in UTC, which the browser puts into the reader's own zone. */
export function moment(time: string): Html {
  return html`<time datetime="${time}" title="${time}">${time.slice(0, 16).replace('T', ' ')} UTC</time>`
}
