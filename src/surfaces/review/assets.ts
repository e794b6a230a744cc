import { sha256 } from '../../json/canonical.ts'
import { script } from './browser/script.ts'
import { changeStyles } from './styles/changes.ts'
import { frameStyles } from './styles/frame.ts'
import { listStyles } from './styles/lists.ts'
import { themeStyles } from './styles/theme.ts'

interface Asset {
  /** It holds a hash of the body, so a browser may keep it for good. */
  name: string
  type: string
  body: string
}

function asset(extension: string, type: string, body: string): Asset {
  return { name: `${sha256(body).slice(0, 12)}.${extension}`, type: `${type}; charset=utf-8`, body }
}

const icon = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 32 32">
<rect width="32" height="32" rx="8" fill="#3b5bdb"/>
<path d="M8 10h16M8 16h6M8 22h4M17 20l3 3 5-7" fill="none" stroke="#fff" stroke-width="2.5" stroke-linecap="round" stroke-linejoin="round"/>
</svg>`

export const assets = {
  script: asset('js', 'text/javascript', script),
  styles: asset('css', 'text/css', themeStyles + frameStyles + listStyles + changeStyles),
  icon: asset('svg', 'image/svg+xml', icon),
}
