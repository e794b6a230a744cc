// Beside the control characters, those that reorder text or break lines, which can make a line read as another.
const unsafe = /[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu
const names: Record<string, string> = { '\n': '\\n', '\r': '\\r', '\t': '\\t' }

function visible(character: string): string {
  return names[character] ?? `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`
}

/** Text that cannot move the cursor or restyle a terminal. It keeps its lines and tabs. */
export function escapeText(text: string): string {
  return text
    .replaceAll('\r\n', '\n')
    .replace(unsafe, (each) => (each === '\n' || each === '\t' ? each : visible(each)))
}

/** Text that stays on one line. It keeps its tabs, which may part its fields. */
export function escapeLine(text: string): string {
  return text.replace(unsafe, (each) => (each === '\t' ? each : visible(each)))
}

/** Text that stays in one cell of a table. */
export function escapeCell(text: string): string {
  return text.replace(unsafe, visible)
}
