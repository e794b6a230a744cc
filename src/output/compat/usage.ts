/** How one command is called and what it gives, beyond the schema of its input. */
export interface Usage {
  /** Every address that it can emit, the primary first. */
  emits: readonly string[]
  /** The members that are given by position, in order. One that takes many words ends in `...`. */
  positionals: readonly string[]
  /** Each spelling of each flag: `--all`, `-n <value>`, or `--colour [value]` where the value may be left out. */
  flags: readonly string[]
}

export function positionalTerm(member: string, isList: boolean): string {
  return isList ? `${member}...` : member
}

export function flagTerm(spelling: string, value: 'none' | 'optional' | 'required'): string {
  return `${spelling}${{ none: '', optional: ' [value]', required: ' <value>' }[value]}`
}

/** A usage in which only an order that means something is kept. */
export function settled({ emits, positionals, flags }: Usage): Usage {
  return { emits: [...emits.slice(0, 1), ...emits.slice(1).sort()], positionals, flags: [...new Set(flags)].sort() }
}

/** Why a command line that worked may now fail, or mean something else. */
export function callBreaks(before: Usage, after: Usage): string[] {
  const moved = before.positionals.flatMap((was, index) => {
    const is = after.positionals[index]
    if (is === was || is === positionalTerm(was, true)) return []
    return `Argument ${index + 1} was <${was}>, and is ${is === undefined ? 'no longer taken' : `now <${is}>`}.`
  })
  const kept = new Set(after.flags.flatMap((flag) => [flag, flag.replace(/\[value\]$/, '<value>')]))
  return [...moved, ...before.flags.filter((flag) => !kept.has(flag)).map((flag) => `It no longer takes ${flag}.`)]
}

/** Why a consumer may no longer get the format that it reads. */
export function emitBreaks(before: Usage, after: Usage, isPromised: (address: string) => boolean): string[] {
  const [primary] = after.emits
  return before.emits.flatMap((address, index) => {
    if (!isPromised(address)) return []
    if (!after.emits.includes(address)) return `It no longer emits ${address}.`
    return index === 0 && address !== primary ? `Its primary format was ${address}, and is now ${primary}.` : []
  })
}
