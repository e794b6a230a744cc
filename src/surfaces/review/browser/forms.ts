/** A second click would race the first, and be told that the operation is in progress. */
export function sendFormsOnce(): void {
  document.addEventListener('submit', (event) => {
    const form = event.target as HTMLFormElement
    if (form.ariaBusy) event.preventDefault()
    else if (form.method === 'post') form.ariaBusy = 'true'
  })
  addEventListener('pageshow', () => {
    for (const form of document.forms) form.ariaBusy = null
  })
}
