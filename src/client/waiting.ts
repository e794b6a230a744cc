export const longestWaitMs = 10_000

/** Between half and all of a wait that doubles with each try, so that writers who collided part ways. */
export function jittered(firstMs: number, tries: number): number {
  return (Math.min(firstMs * 2 ** tries, longestWaitMs) * (1 + Math.random())) / 2
}

/** False if `signal` aborted first. */
export async function pause(ms: number, signal: AbortSignal | undefined): Promise<boolean> {
  const watchdog = new Watchdog(ms, signal)
  if (!watchdog.signal.aborted) await new Promise((resolve) => watchdog.signal.addEventListener('abort', resolve))
  return !signal?.aborted
}

/** A signal that aborts when another does, or once it has been left for too long. */
export class Watchdog {
  private readonly controller = new AbortController()
  readonly signal = this.controller.signal
  private readonly ms: number
  private timer: ReturnType<typeof setTimeout> | undefined

  constructor(ms: number, outer: AbortSignal | undefined) {
    this.ms = ms
    this.restart()
    if (outer?.aborted) this.stop(outer.reason)
    else if (outer) {
      const follow = (): void => this.stop(outer.reason)
      outer.addEventListener('abort', follow)
      this.signal.addEventListener('abort', () => outer.removeEventListener('abort', follow))
    }
  }

  restart(): void {
    this.hold()
    this.timer = setTimeout(() => this.stop(new DOMException('The time is up.', 'TimeoutError')), this.ms)
  }

  hold(): void {
    clearTimeout(this.timer)
  }

  stop(reason: unknown = 'done'): void {
    this.hold()
    this.controller.abort(reason)
  }
}
