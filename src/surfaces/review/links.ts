export type Query = Record<string, string | number | null | undefined>

/** A relative address of one of the page's views. */
export function href(view: string, query: Query = {}): string {
  const given = Object.entries(query).flatMap(([name, value]) => (value == null ? [] : [[name, String(value)]]))
  return given.length > 0 ? `${view}?${new URLSearchParams(given)}` : view
}
