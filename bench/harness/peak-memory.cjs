const { readFileSync, writeSync } = require('node:fs')

/** In megabytes. On Linux `maxRSS` starts at the size of the parent, so it would overstate a small process. */
function peakMemory() {
  if (process.platform !== 'linux') return process.resourceUsage().maxRSS / 1024
  return Number(/VmHWM:\s*(\d+)/.exec(readFileSync('/proc/self/status', 'utf8'))[1]) / 1024
}

// Preloaded into a program, it reports on the descriptor that the harness names.
const descriptor = Number(process.env.BENCH_MEMORY_FD)
delete process.env.BENCH_MEMORY_FD
if (descriptor) process.on('exit', () => writeSync(descriptor, String(peakMemory())))

module.exports = { peakMemory }
