/** Gives a region new content, and keeps the focus and whatever was being typed. */
export function swapRegion(region: Element, fresh: Element): void {
  const focused = region.contains(document.activeElement) ? document.activeElement : null
  const typed = new Map([...region.querySelectorAll('input')].map(({ id, value }) => [id, value]))
  region.replaceChildren(...fresh.childNodes)
  for (const input of region.querySelectorAll<HTMLInputElement>('input[id]')) input.value = typed.get(input.id) ?? ''
  if (!focused) return
  const attribute = focused.id ? 'id' : 'href'
  const same = `[${attribute}="${CSS.escape(focused.getAttribute(attribute) ?? '')}"]`
  region.querySelector<HTMLElement>(same)?.focus({ preventScroll: true })
}

/**
 * Waits for the log to grow, fetches the page again, and swaps in the live regions that differ. A hidden tab holds no
 * connection, since a browser allows a host only six. The rest between rounds grows with what a round costs the host.
 */
export async function followLog(swap: typeof swapRegion, localise: (root: Element) => void): Promise<void> {
  const served = new Map([...document.querySelectorAll('[data-live]')].map(({ id, innerHTML }) => [id, innerHTML]))
  const connection = document.querySelector<HTMLElement>('#connection')
  let { tx } = document.body.dataset
  localise(document.body)
  if (!tx || !connection || served.size === 0) return

  let waiting = new AbortController()
  document.addEventListener('visibilitychange', () => waiting.abort())
  for (let state = 'Live'; ; ) {
    if (connection.dataset.state !== state) connection.textContent = connection.dataset.state = state
    if (document.hidden)
      await new Promise((shown) => document.addEventListener('visibilitychange', shown, { once: true }))
    waiting = new AbortController()
    let restMs = 3000
    try {
      if (state === 'Live') await fetch(`changes?since=${tx}`, { signal: waiting.signal })
      const started = performance.now()
      const response = await fetch(location.href)
      // The session has ended, or what the page shows is no longer this person's to see.
      if (response.redirected || response.status === 403 || response.status === 404) return location.reload()
      if (!response.ok) throw new Error(response.statusText)
      const page = new DOMParser().parseFromString(await response.text(), 'text/html')
      for (const fresh of page.querySelectorAll('[data-live]')) {
        const region = document.getElementById(fresh.id)
        if (!region || served.get(fresh.id) === fresh.innerHTML) continue
        served.set(fresh.id, fresh.innerHTML)
        localise(fresh)
        swap(region, fresh)
      }
      document.title = page.title
      tx = page.body.dataset.tx ?? tx
      state = 'Live'
      restMs = Math.max(500, 4 * (performance.now() - started))
    } catch {
      if (waiting.signal.aborted) continue
      state = 'Reconnecting'
    }
    await new Promise((rested) => setTimeout(rested, restMs))
  }
}
