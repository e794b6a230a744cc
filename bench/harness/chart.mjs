import { ratioText } from './tables.mjs'
import { verdictsOf } from './verdict.mjs'

const layout = { width: 1000, left: 450, right: 820, top: 92, step: 24 }
const states = {
  met: { colour: '#1a7f64', label: 'target met' },
  missed: { colour: '#cf4a1f', label: 'target missed' },
  none: { colour: '#8c959f', label: 'no target' },
}

const escaped = (text) => text.replaceAll('&', '&amp;').replaceAll('<', '&lt;')

/** `speed` and `goal` say how many times as fast, so that to the right is better for a time too. */
function barsOf(lines) {
  return lines.flatMap((line) =>
    verdictsOf(line).map(({ rival, ratio, target, met }) => {
      const asSpeed = (value) => (line.unit === 'rate' ? value : 1 / value)
      const state = met === undefined ? 'none' : met ? 'met' : 'missed'
      const label = ratioText(ratio, line.unit)
      return { title: line.title, rival, label, state, speed: asSpeed(ratio), goal: target && asSpeed(target) }
    }),
  )
}

function drawBar({ title, rival, label, state, speed, goal }, y, x) {
  const [from, to] = [x(1), x(speed)].sort((a, b) => a - b)
  const { colour } = states[state]
  return [
    `<text x="20" y="${y + 4}">${escaped(title)} <tspan fill="#59636e">vs ${escaped(rival)}</tspan></text>`,
    `<rect x="${from}" y="${y - 7}" width="${Math.max(2, to - from)}" height="14" fill="${colour}"/>`,
    goal ? `<path d="M${x(goal)} ${y - 10}v20" stroke="#1f2328" stroke-width="2"/>` : [],
    `<text x="${layout.right + 20}" y="${y + 4}">${label}</text>`,
    state === 'none'
      ? []
      : `<text x="${layout.width - 20}" y="${y + 4}" text-anchor="end" fill="${colour}" font-weight="600">${state}</text>`,
  ].flat()
}

function drawLegend() {
  const keys = Object.values(states).map(
    ({ colour, label }, place) =>
      `<rect x="${20 + place * 115}" y="43" width="12" height="12" fill="${colour}"/><text x="${38 + place * 115}" y="53">${label}</text>`,
  )
  return [...keys, '<path d="M350 41v16" stroke="#1f2328" stroke-width="2"/><text x="358" y="53">target</text>']
}

/** A bar for each comparison, from 1x, on a logarithmic scale. */
export function chartOf(lines) {
  const bars = barsOf(lines)
  const powers = bars.flatMap(({ speed, goal = 1 }) => [Math.log2(speed), Math.log2(goal)])
  const [least, most] = [Math.floor(Math.min(-1, ...powers)), Math.ceil(Math.max(1, ...powers))]
  const { width, left, right, top, step } = layout
  const x = (speed) => Math.round(left + ((Math.log2(speed) - least) / (most - least)) * (right - left))
  const height = top + bars.length * step + 4

  const grid = Array.from({ length: most - least + 1 }, (_, place) => 2 ** (least + place)).map(
    (speed) =>
      `<path d="M${x(speed)} ${top - 14}V${height - 14}" stroke="${speed === 1 ? '#59636e' : '#e4e8ec'}"/>` +
      `<text x="${x(speed)}" y="${top - 20}" text-anchor="middle" fill="#59636e">${speed < 1 ? `1/${1 / speed}` : `${speed}x`}</text>`,
  )
  const heading = "Waybill's speed against each rival: faster to the right, slower to the left"
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${width} ${height}" role="img" font-family="Helvetica, Arial, sans-serif" font-size="12" fill="#1f2328">`,
    `<title>${heading}</title>`,
    `<rect width="${width}" height="${height}" rx="6" fill="#fff"/>`,
    `<text x="20" y="28" font-size="15" font-weight="600">${heading}</text>`,
    ...drawLegend(),
    ...grid,
    ...bars.flatMap((bar, place) => drawBar(bar, top + place * step, x)),
    '</svg>\n',
  ].join('\n')
}
