/** `j` and `k` move between rows. Any other key goes to the element that claims it, and none ever sends a form. */
export function bindKeys(): void {
  const enabled = document.querySelector<HTMLInputElement>('#keys-on')
  if (!enabled) return

  document.addEventListener('keydown', (event) => {
    const focused = event.target as HTMLElement
    if (!enabled.checked || event.ctrlKey || event.metaKey || event.altKey) return
    if (focused.matches('input:not([type=checkbox])')) {
      if (event.key === 'Escape') focused.blur()
      return
    }
    if (event.key === 'j' || event.key === 'k') {
      const rows = [...document.querySelectorAll<HTMLElement>('[data-row]')]
      const here = focused.closest('li, section')?.querySelector('[data-row]')
      const at = rows.findIndex((row) => (here ? row === here : row.ariaCurrent === 'true'))
      rows[Math.max(0, at + (event.key === 'j' ? 1 : -1))]?.focus()
      return
    }
    const claim = `[data-key="${CSS.escape(event.key)}"]`
    const target =
      focused.closest('[data-scope]')?.querySelector<HTMLElement>(claim) ??
      document.querySelector<HTMLElement>(`${claim}:not(li *)`)
    if (!target) return
    event.preventDefault()
    if (target.closest('form')) target.focus()
    else target.click()
  })

  enabled.checked = localStorage.getItem('waybill-shortcuts') !== 'off'
  enabled.addEventListener('change', () => localStorage.setItem('waybill-shortcuts', enabled.checked ? 'on' : 'off'))
}
