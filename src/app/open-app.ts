import type { App } from './app.ts'
import type { Host, HostOptions } from './host.ts'

/** Opens an application on a store. Nothing is created until the first write. */
export async function openApp<A extends App>(app: A, options: HostOptions): Promise<Host<A>> {
  return (await import('./host.ts')).openHost(app, options)
}
