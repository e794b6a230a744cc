export interface Account {
  id: string
  revision: number
  balance: number
}

/** A definite answer to one attempt. */
export type Told = { ok: true; version: string; accounts: Account[]; repeated: boolean } | { ok: false; code: string }

export interface Transfer {
  operationId: string
  from: string
  to: string
  amount: number
  /** For a guarded transfer, the two accounts as its client read them. */
  basis?: Account[]
  answers: Told[]
}

export interface Read {
  account: Account
  /** The newest revision that any client had been told of when the read began. */
  known: number
}

/** All that the clients did and were told. */
export class History {
  readonly transfers: Transfer[] = []
  readonly reads: Read[] = []
  /** Replies that are neither an answer nor a reason to try again. */
  readonly surprises: string[] = []
  /** How many attempts were left without an answer, by their cause. */
  readonly retries: Record<string, number> = {}
  /** How many transfers have been acknowledged. */
  applied = 0
  readonly #known = new Map<string, number>()

  known(id: string) {
    return this.#known.get(id) ?? 1
  }

  learn({ id, revision }: Account) {
    this.#known.set(id, Math.max(revision, this.known(id)))
  }

  retry(cause: string) {
    this.retries[cause] = (this.retries[cause] ?? 0) + 1
  }
}
