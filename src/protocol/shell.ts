/** A command line that a POSIX shell reads back as exactly these words. */
export function commandLine(...words: readonly string[]): string {
  return words
    .map((word) => (/^[\w@%+:,./-][\w@%+=:,./-]*$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`))
    .join(' ')
}

/** A command line that ends in a writer's text, which stays a value even if it looks like a flag. */
export function commandLineFor(words: readonly string[], value: string): string {
  return commandLine(...words, ...(value.startsWith('-') ? ['--'] : []), value)
}
