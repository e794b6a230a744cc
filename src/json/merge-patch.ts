import { isObject, type Json, type JsonObject, member, setMember } from './value.ts'

/** Applies an RFC 7396 patch. Neither argument is changed. */
export function mergePatch(target: Json | undefined, patch: Json): Json {
  if (!isObject(patch)) return patch
  const result: JsonObject = isObject(target) ? { ...target } : {}
  for (const key of Object.keys(patch)) {
    const value = patch[key] as Json
    if (value === null) delete result[key]
    else setMember(result, key, mergePatch(member(result, key), value))
  }
  return result
}
