/**
 * The functions of format 1, for what every turn does. The server keeps their plans, as it would a prepared
 * statement's, but no pooler can come between a call and its plan. A kept plan must suit a table of any size, so it is
 * held to the indexes.
 */
const traits = `LANGUAGE plpgsql
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off`

const blanks = (count: number): string => Array(count).fill('NULL::text').join(', ')

/**
 * Gives ten cells and a slot: 0 for the head and the format version, -n for the nth operation, n for the nth record.
 * Later formats must keep it, because it is how a running host learns that it is too old.
 */
export function createLookUp(prefix: string, workspaceApart: string): string {
  return `CREATE FUNCTION ${prefix}look_up(own text, persons text[], operation_ids text[], collections text[], ids text[])
RETURNS TABLE (a text, b text, c text, d text, e text, f text, g text, h text, i text, j text, slot bigint)
STABLE ${traits} AS $$ BEGIN
  RETURN QUERY SELECT tx::text, head.version, layout, format.version::text, ${blanks(6)}, 0::bigint
    FROM ${prefix}format LEFT JOIN ${prefix}workspaces AS head ON workspace = own;
  IF cardinality(persons) > 0 THEN
    RETURN QUERY SELECT found.*, -at
      FROM unnest(persons, operation_ids) WITH ORDINALITY AS wanted (who, what, at), LATERAL (
      SELECT tx::text, version, is_commit::text, time::text, person, agent, session, operation_id, detail, answer
      FROM ${prefix}log WHERE ${workspaceApart} = own AND person = who AND operation_id = what LIMIT 1) AS found;
  END IF;
  IF cardinality(ids) > 0 THEN
    RETURN QUERY SELECT found.*, ${blanks(3)}, at
      FROM unnest(collections, ids) WITH ORDINALITY AS wanted (kind, what, at), LATERAL (
      SELECT collection, id, revision::text, schema_version::text, tx::text, position::text, data
      FROM ${prefix}records WHERE workspace = own AND collection = kind AND id = what LIMIT 1) AS found;
  END IF;
END $$`
}

/** A head that has moved makes `tx` null, which fails the call and so stops the COMMIT that was sent with it. */
export function createSave(prefix: string): string {
  return `CREATE FUNCTION ${prefix}save(
  new_records ${prefix}records[], new_changes ${prefix}changes[], new_log ${prefix}log[],
  own text DEFAULT NULL, old_tx bigint DEFAULT NULL, old_version text DEFAULT NULL,
  new_tx bigint DEFAULT NULL, new_version text DEFAULT NULL
) RETURNS void ${traits} AS $$ BEGIN
  INSERT INTO ${prefix}records SELECT * FROM unnest(new_records) ON CONFLICT (workspace, collection, id) DO UPDATE
    SET revision = excluded.revision, schema_version = excluded.schema_version, tx = excluded.tx,
      position = excluded.position, data = excluded.data;
  INSERT INTO ${prefix}changes SELECT * FROM unnest(new_changes) ON CONFLICT (workspace, tx, position) DO UPDATE
    SET collection = excluded.collection, id = excluded.id, revision = excluded.revision,
      schema_version = excluded.schema_version, data = excluded.data,
      previous_tx = excluded.previous_tx, previous_position = excluded.previous_position;
  INSERT INTO ${prefix}log SELECT * FROM unnest(new_log);
  UPDATE ${prefix}workspaces
    SET tx = CASE WHEN tx = old_tx AND version = old_version THEN new_tx END, version = new_version
    WHERE workspace = own;
END $$`
}
