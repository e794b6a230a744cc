import type { shells } from '../../../output/built-in-formats.ts'
import { commandLine } from '../../../protocol/shell.ts'
import type { Cli } from '../cli.ts'
import { choicesFor, type Flag, globalFlags, signatureOf } from '../flags.ts'
import { wordsAfter } from '../route.ts'

/**
 * What can be typed at each place. A key is the command words so far, such as `/c/ls`; with a flag after it, it is the
 * place of that flag's value. No words means any value, for which the shell offers files.
 */
type Places = Map<string, string[]>

/** A script that completes without running the program, so that a key press costs no start-up. */
export function completionScript(cli: Cli, shell: (typeof shells)[number]): string {
  const places: Places = new Map()
  addPlaces(cli, [], places)
  const prefix = `_${cli.name.replace(/\W/g, '_')}`
  return { bash, zsh, fish }[shell](commandLine(cli.name), prefix, places)
}

function addPlaces(cli: Cli, path: readonly string[], places: Places): void {
  const key = path.map((word) => `/${word}`).join('')
  const command = cli.commands.get(path.join(' '))
  const { flags = globalFlags(cli), positionals = [] } = command ? signatureOf(cli, command) : {}
  const next = wordsAfter(cli, path)
  const names = flags.map(({ name }) => `--${name}`)
  places.set(`${key}:`, [...next, ...positionals.flatMap(plainChoices), ...names, ...(key ? [] : ['--version'])])
  for (const flag of flags.filter(({ kind, owner }) => kind !== 'switch' && (owner === 'input' || !key))) {
    const spellings = [`--${flag.name}`, ...(flag.short ? [`-${flag.short}`] : [])]
    for (const spelling of spellings)
      places.set(`${flag.owner === 'input' ? key : '*'}:${spelling}`, plainChoices(flag))
  }
  for (const word of next) addPlaces(cli, [...path, word], places)
}

/** Only choices that need no quoting are offered: a shell would expand the others. */
function plainChoices(flag: Flag): string[] {
  return (choicesFor(flag) ?? []).filter((choice) => /^[\p{L}\p{N}_.:/@+-]+$/u.test(choice))
}

function pattern(key: string): string {
  return key.startsWith('*') ? `*'${key.slice(1)}'` : `'${key}'`
}

/** A function, the same in bash and zsh, that sets `offer` and fails for a place that does not exist. */
function lookUp(prefix: string, places: Places): string {
  const cases = [...places].map(([key, words]) => `    ${pattern(key)}) offer='${words.join(' ')}' ;;`)
  return `${prefix}_at() {\n  case "$1" in\n${cases.join('\n')}\n    *) return 1 ;;\n  esac\n}`
}

function walk(prefix: string, typed: string): string {
  return `  local place='' flag='' offer='' word
  for word in ${typed}; do
    if [[ -n $flag ]]; then [[ $word == '=' ]] || flag=''
    elif [[ $word == -* ]]; then ${prefix}_at "$place:$word" && flag=$word
    elif ${prefix}_at "$place/$word:"; then place="$place/$word"
    fi
  done
  ${prefix}_at "$place:$flag"`
}

function bash(name: string, prefix: string, places: Places): string {
  return `${lookUp(prefix, places)}
${prefix}() {
${walk(prefix, `"\${COMP_WORDS[@]:1:COMP_CWORD-1}"`)}
  local current=\${COMP_WORDS[COMP_CWORD]#=}
  COMPREPLY=()
  for word in $offer; do
    [[ $word == "$current"* && ( $word != -* || $current == -* ) ]] && COMPREPLY+=("$word")
  done
  return 0
}
complete -o default -F ${prefix} ${name}
`
}

function zsh(name: string, prefix: string, places: Places): string {
  return `#compdef ${name}
${lookUp(prefix, places)}
${prefix}() {
${walk(prefix, `"\${(@)words[2,CURRENT-1]}"`)}
  local -a offers
  offers=(\${=offer})
  [[ $PREFIX == -* ]] || offers=(\${offers:#-*})
  compadd -a offers || _files
}
if [[ $zsh_eval_context[-1] == loadautofunc ]]; then ${prefix} "$@"; else compdef ${prefix} ${name}; fi
`
}

function fish(name: string, prefix: string, places: Places): string {
  const cases = [...places].map(([key, words]) => `    case '${key}'\n      printf '%s\\n' ${words.join(' ') || "''"}`)
  return `function ${prefix}_at
  switch $argv[1]
${cases.join('\n')}
    case '*'
      return 1
  end
end
function ${prefix}
  set -l place ''
  set -l flag ''
  set -l current (commandline -ct)
  for word in (commandline -opc)[2..-1]
    if test -n "$flag"
      set flag ''
    else if string match -q -- '-*' $word
      ${prefix}_at "$place:$word" >/dev/null; and set flag $word
    else if ${prefix}_at "$place/$word:" >/dev/null
      set place "$place/$word"
    end
  end
  set -l offers (${prefix}_at "$place:$flag" | string match -r '.+')
  string match -q -- '-*' "$current"; or set offers (string match -v -- '-*' $offers '-')
  set -q offers[1]; and printf '%s\\n' $offers; or __fish_complete_path "$current"
end
complete -c ${name} -f -a '(${prefix})'
`
}
