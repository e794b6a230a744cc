import { mergePatch } from '../json/merge-patch.ts'
import { admits, alternatives, alternativesFor, childSchemas, type JsonSchema } from '../json/schema.ts'
import { isObject, type Json, member, setMember } from '../json/value.ts'

/**
 * A record after an RFC 7396 patch. There `null` removes a member; where the schema takes null and would not let the
 * member stay absent, removing it means making it null, since a patch has no other way to say so.
 */
export function afterPatch(fields: Json, patch: Json, root: JsonSchema): Json {
  const merged = mergePatch(fields, patch)
  const keepNulls = (target: Json | undefined, changes: Json, schemas: JsonSchema[]): void => {
    if (!isObject(target) || !isObject(changes)) return
    for (const key of Object.keys(changes)) {
      const value = changes[key] as Json
      if (typeof value !== 'object') continue
      const options = alternativesFor(target, schemas, root)
      const below = childSchemas(options, key)
      if (value !== null) keepNulls(member(target, key), value, below)
      else if (options.some((option) => option.required?.includes(key)) || below.some((each) => 'default' in each)) {
        if (below.flatMap((each) => alternatives(each, root)).some((each) => admits(each, 'null')))
          setMember(target, key, null)
      }
    }
  }
  keepNulls(merged, patch, [root])
  return merged
}
