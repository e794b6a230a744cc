import type { JsonObject } from '../../../../json/value.ts'
import type { Catalogue } from '../../../../output/service.ts'

/** Which member guards a record. In an existing table `revision` is an ordinary column, as `hash` is anywhere else. */
export interface Guards {
  ofList(list: string): 'revision' | 'hash'
  ofResult(kind: string, result: JsonObject): 'revision' | 'hash'
}

export function guardsOf({ actions }: Catalogue): Guards {
  return {
    ofList: (list) =>
      [...actions.values()].find(({ collection }) => collection?.name === list)?.collection?.guard ?? 'revision',
    ofResult: (kind, result) => actions.get(kind)?.collection?.guard ?? ('hash' in result ? 'hash' : 'revision'),
  }
}
