CREATE SCHEMA released;
CREATE FUNCTION released.look_up(own text, persons text[], operation_ids text[], collections text[], ids text[]) RETURNS TABLE(a text, b text, c text, d text, e text, f text, g text, h text, i text, j text, slot bigint)
    LANGUAGE plpgsql STABLE
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET jit TO 'off'
    AS $$ BEGIN
  RETURN QUERY SELECT tx::text, head.version, layout, format.version::text, NULL::text, NULL::text, NULL::text, NULL::text, NULL::text, NULL::text, 0::bigint
    FROM "released".format LEFT JOIN "released".workspaces AS head ON workspace = own;
  IF cardinality(persons) > 0 THEN
    RETURN QUERY SELECT found.*, -at
      FROM unnest(persons, operation_ids) WITH ORDINALITY AS wanted (who, what, at), LATERAL (
      SELECT tx::text, version, is_commit::text, time::text, person, agent, session, operation_id, detail, answer
      FROM "released".log WHERE workspace COLLATE "POSIX" = own AND person = who AND operation_id = what LIMIT 1) AS found;
  END IF;
  IF cardinality(ids) > 0 THEN
    RETURN QUERY SELECT found.*, NULL::text, NULL::text, NULL::text, at
      FROM unnest(collections, ids) WITH ORDINALITY AS wanted (kind, what, at), LATERAL (
      SELECT collection, id, revision::text, schema_version::text, tx::text, position::text, data
      FROM "released".records WHERE workspace = own AND collection = kind AND id = what LIMIT 1) AS found;
  END IF;
END $$;
CREATE TABLE released.changes (
    workspace text NOT NULL COLLATE pg_catalog."C",
    collection text NOT NULL COLLATE pg_catalog."C",
    id text NOT NULL COLLATE pg_catalog."C",
    revision bigint NOT NULL,
    schema_version integer NOT NULL,
    tx bigint NOT NULL,
    "position" integer NOT NULL,
    data text,
    previous_tx bigint,
    previous_position integer
);
CREATE TABLE released.log (
    workspace text NOT NULL COLLATE pg_catalog."C",
    tx bigint NOT NULL,
    version text NOT NULL COLLATE pg_catalog."C",
    is_commit smallint NOT NULL,
    "time" bigint NOT NULL,
    person text NOT NULL COLLATE pg_catalog."C",
    agent text COLLATE pg_catalog."C",
    session text COLLATE pg_catalog."C",
    operation_id text COLLATE pg_catalog."C",
    detail text NOT NULL,
    answer text
);
CREATE TABLE released.records (
    workspace text NOT NULL COLLATE pg_catalog."C",
    collection text NOT NULL COLLATE pg_catalog."C",
    id text NOT NULL COLLATE pg_catalog."C",
    revision bigint NOT NULL,
    schema_version integer NOT NULL,
    tx bigint NOT NULL,
    "position" integer NOT NULL,
    data text
)
WITH (fillfactor='85');
CREATE FUNCTION released.save(new_records released.records[], new_changes released.changes[], new_log released.log[], own text DEFAULT NULL::text, old_tx bigint DEFAULT NULL::bigint, old_version text DEFAULT NULL::text, new_tx bigint DEFAULT NULL::bigint, new_version text DEFAULT NULL::text) RETURNS void
    LANGUAGE plpgsql
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET jit TO 'off'
    AS $$ BEGIN
  INSERT INTO "released".records SELECT * FROM unnest(new_records) ON CONFLICT (workspace, collection, id) DO UPDATE
    SET revision = excluded.revision, schema_version = excluded.schema_version, tx = excluded.tx,
      position = excluded.position, data = excluded.data;
  INSERT INTO "released".changes SELECT * FROM unnest(new_changes) ON CONFLICT (workspace, tx, position) DO UPDATE
    SET collection = excluded.collection, id = excluded.id, revision = excluded.revision,
      schema_version = excluded.schema_version, data = excluded.data,
      previous_tx = excluded.previous_tx, previous_position = excluded.previous_position;
  INSERT INTO "released".log SELECT * FROM unnest(new_log);
  UPDATE "released".workspaces
    SET tx = CASE WHEN tx = old_tx AND version = old_version THEN new_tx END, version = new_version
    WHERE workspace = own;
END $$;
CREATE TABLE released.entries (
    workspace text NOT NULL COLLATE pg_catalog."C",
    collection text NOT NULL COLLATE pg_catalog."C",
    index_name text NOT NULL COLLATE pg_catalog."C",
    key text NOT NULL COLLATE pg_catalog."C",
    id text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE released.format (
    version integer NOT NULL
);
CREATE TABLE released.workspaces (
    workspace text NOT NULL COLLATE pg_catalog."C",
    tx bigint NOT NULL,
    version text NOT NULL,
    layout text
)
WITH (fillfactor='30');
INSERT INTO released.changes VALUES ('default', 'books', 'a', 1, 1, 1, 0, '{"id":"a","revision":1,"title":"One","isbn":"1","price":-1.5,"tags":[],"createdAt":"2027-01-04T00:00:00Z","updatedAt":"2027-01-04T00:00:00Z"}', NULL, NULL);
INSERT INTO released.changes VALUES ('default', 'books', 'gone', 1, 1, 1, 1, '{"id":"gone","revision":1,"title":"Gone","isbn":"0","price":0,"tags":[],"createdAt":"2027-01-04T00:00:00Z","updatedAt":"2027-01-04T00:00:00Z"}', NULL, NULL);
INSERT INTO released.changes VALUES ('default', 'books', 'b', 1, 1, 2, 0, '{"id":"b","revision":1,"title":"Two é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000","isbn":"2","price":12,"tags":["x"],"sequelOf":"a","createdAt":"2027-01-04T00:00:00Z","updatedAt":"2027-01-04T00:00:00Z"}', NULL, NULL);
INSERT INTO released.changes VALUES ('default', 'books', 'gone', 2, 1, 2, 1, NULL, 1, 1);
INSERT INTO released.changes VALUES ('default', 'books', 'b', 2, 1, 4, 0, '{"id":"b","revision":2,"title":"Two é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000","isbn":"2","price":13,"tags":["x"],"sequelOf":"a","createdAt":"2027-01-04T00:00:00Z","updatedAt":"2027-01-04T00:00:00Z"}', 2, 0);
INSERT INTO released.entries VALUES ('default', '$events', 'status', '3pending', 'event:01MBHBQNMZF5PGA3RG8SBDX2WZ');
INSERT INTO released.entries VALUES ('default', '$events', 'status+dueAt', '3pending2c27a2ddfee800000', 'event:01MBHBQNMZF5PGA3RG8SBDX2WZ');
INSERT INTO released.entries VALUES ('default', '$proposals', 'status', '3open', 'proposal:01MBHBQNN227NS2C0XTYRG1FCT');
INSERT INTO released.entries VALUES ('default', 'books', 'isbn', '31', 'a');
INSERT INTO released.entries VALUES ('default', 'books', 'isbn', '32', 'b');
INSERT INTO released.entries VALUES ('default', 'books', 'price', '24007ffffffffffff', 'a');
INSERT INTO released.entries VALUES ('default', 'books', 'price', '2c02a000000000000', 'b');
INSERT INTO released.entries VALUES ('default', 'books', 'sequelOf', '00', 'a');
INSERT INTO released.entries VALUES ('default', 'books', 'sequelOf', '3a', 'b');
INSERT INTO released.entries VALUES ('default', 'books', 'tags', '3x', 'b');
INSERT INTO released.entries VALUES ('default', 'books', 'title', '3One', 'a');
INSERT INTO released.entries VALUES ('default', 'books', 'title', '3Two é😀0é😀0é😀0é😀0é😀0é😀0é😀0é😀0é😀0é😀0é😀0é😀0é😀0é😀0é😀0é😀0é😀0é😀0é😀0é😀0é😀0é😀0é😀0é😀0é😀0é😀0é😀0é😀0é😀0é😀0é😀0é😀0é😀0é😀0é😀0é😀0é😀0é😀0é😀0é😀0é😀0é😀0é😀0é😀0é😀0é😀0é😀0é😀0é😀0é😀0é😀0é😀0é😀0é😀0é😀0é😀0é😀0é😀0é😀0é😀0é😀0é😀0é😀0é😀0é😀0é😀0é😀0é😀0é😀0é😀0é😀0é😀0é😀0é😀0é😀0é😀0é😀0é😀0é😀0é😀0é😀0é😀0é😀0é😀0é😀013b8711d555b40b70cf0694ac30c7a5c', 'b');
INSERT INTO released.format VALUES (1);
INSERT INTO released.log VALUES ('default', 1, '9625a4d023bad9a0665aa81ab6192fb1d0b7ce0ade80849b92cd38c2e3a9dd60', 1, 1799020800, 'system', NULL, NULL, NULL, '{"type":"import","parent":"0000000000000000000000000000000000000000000000000000000000000000","kinds":[],"listed":[["books","a",1,"created"],["books","gone",1,"created"]],"size":2}', NULL);
INSERT INTO released.log VALUES ('default', 2, 'b6fc91c40a666aadf53cba93b3b60b338bc7f06498a3575a4c4b16383cb5dd2f', 1, 1799020800, 'ann', 'bot', 's-1', 'operation-1', '{"type":"apply","agent":{"name":"bot","session":"s-1"},"kinds":["book.create","book.delete"],"digest":"a8e01fe12f053ba8487ce35af58a3c87898bc9b1245cd700a64ec575e3503b62","parent":"9625a4d023bad9a0665aa81ab6192fb1d0b7ce0ade80849b92cd38c2e3a9dd60","listed":[["books","b",1,"created"],["books","gone",2,"deleted"]],"size":2}', '{"results":[["book.create",0],["book.delete",null,{"id":"gone","deleted":true}]]}');
INSERT INTO released.log VALUES ('default', 3, 'd04ff0c0cb6c6d365a885f0b4b842ba55ed0abec4a50d50457373bed6e1c2fd3', 1, 1799020800, 'ann', 'bot', 's-1', 'operation-2', '{"type":"apply","agent":{"name":"bot","session":"s-1"},"kinds":["book.reorder"],"digest":"7ceed2592e852ff7b116de2f5a2487eaed91582bb40301e871b3099317f02a3b","final":true,"parent":"b6fc91c40a666aadf53cba93b3b60b338bc7f06498a3575a4c4b16383cb5dd2f","listed":[],"size":0}', '{"results":[["book.reorder",null,"ordered"]]}');
INSERT INTO released.log VALUES ('default', 4, '09971a85dd6d8350ddee3a188620260390c8c56f3a0e042910956ba46e6447d1', 1, 1799020800, 'ann', 'bot', 's-1', 'operation-3', '{"type":"apply","agent":{"name":"bot","session":"s-1"},"intent":"Raise the price","kinds":["book.update"],"digest":"9d17dc20d909d0f86b5a5e1a37cb1be47f628f7a10c9bc2141ca599c7431dead","parent":"d04ff0c0cb6c6d365a885f0b4b842ba55ed0abec4a50d50457373bed6e1c2fd3","listed":[["books","b",2,"updated"]],"size":1}', '{"results":[["book.update",0]]}');
INSERT INTO released.log VALUES ('default', 5, '09971a85dd6d8350ddee3a188620260390c8c56f3a0e042910956ba46e6447d1', 0, 1799020800, 'ann', 'bot', 's-1', 'operation-4', '{"type":"propose","agent":{"name":"bot","session":"s-1"},"kinds":["book.create"],"digest":"7e6e327bf5329f810caeece94c99a25218c6e59da2299d3bdf950dbe2eb26d5b","proposal":{"id":"proposal:01MBHBQNN227NS2C0XTYRG1FCT"},"parent":"09971a85dd6d8350ddee3a188620260390c8c56f3a0e042910956ba46e6447d1","listed":[],"size":0}', '{"ok":true,"mode":"propose","dryRun":true,"affected":["book:01MBHBQNN1A5BQVJTNGHPXVY78"],"results":[{"index":0,"kind":"book.create","ok":true,"result":{"id":"book:01MBHBQNN1A5BQVJTNGHPXVY78","revision":1,"title":"Three","isbn":"3","price":3,"tags":[],"createdAt":"2027-01-04T00:00:00Z","updatedAt":"2027-01-04T00:00:00Z"}}],"refusals":[],"operation":{"id":"operation-4","digest":"7e6e327bf5329f810caeece94c99a25218c6e59da2299d3bdf950dbe2eb26d5b","kept":true},"target":{"ref":"main","base":null,"version":"09971a85dd6d8350ddee3a188620260390c8c56f3a0e042910956ba46e6447d1","moved":false,"compared":false},"verify":{"filter":{"bookIds":["book:01MBHBQNN1A5BQVJTNGHPXVY78"]}},"existing":[],"changes":[{"list":"books","id":"book:01MBHBQNN1A5BQVJTNGHPXVY78","before":null,"after":{"id":"book:01MBHBQNN1A5BQVJTNGHPXVY78","revision":1,"title":"Three","isbn":"3","price":3,"tags":[],"createdAt":"2027-01-04T00:00:00Z","updatedAt":"2027-01-04T00:00:00Z"}}],"proposal":{"id":"proposal:01MBHBQNN227NS2C0XTYRG1FCT"}}');
INSERT INTO released.records VALUES ('default', '$events', 'event:01MBHBQNMZF5PGA3RG8SBDX2WZ', 1, 1, 0, 0, '{"id":"event:01MBHBQNMZF5PGA3RG8SBDX2WZ","name":"book.ordered","data":{"isbn":"1"},"status":"pending","tx":3,"person":"ann","attempts":0,"dueAt":1799020800000}');
INSERT INTO released.records VALUES ('default', '$proposal_bodies', 'proposal:01MBHBQNN227NS2C0XTYRG1FCT', 1, 1, 0, 0, '{"id":"proposal:01MBHBQNN227NS2C0XTYRG1FCT","caller":{"person":"ann","workspace":"default","trusted":true,"agent":{"name":"bot","session":"s-1"}},"commands":[{"kind":"book.create","record":{"title":"Three","isbn":"3","price":3}}],"changes":[{"list":"books","id":"book:01MBHBQNN1A5BQVJTNGHPXVY78","before":null,"after":{"id":"book:01MBHBQNN1A5BQVJTNGHPXVY78","revision":1,"title":"Three","isbn":"3","price":3,"tags":[],"createdAt":"2027-01-04T00:00:00Z","updatedAt":"2027-01-04T00:00:00Z"}}],"events":[],"now":"2027-01-04T00:00:00Z","ids":["book:01MBHBQNN1A5BQVJTNGHPXVY78"]}');
INSERT INTO released.records VALUES ('default', '$proposals', 'proposal:01MBHBQNN227NS2C0XTYRG1FCT', 1, 1, 0, 0, '{"id":"proposal:01MBHBQNN227NS2C0XTYRG1FCT","status":"open","person":"ann","agent":{"name":"bot","session":"s-1"},"app":"bot","operation":{"id":"operation-4","digest":"7e6e327bf5329f810caeece94c99a25218c6e59da2299d3bdf950dbe2eb26d5b"},"base":"09971a85dd6d8350ddee3a188620260390c8c56f3a0e042910956ba46e6447d1","createdAt":"2027-01-04T00:00:00Z","expiresAt":"2027-01-18T00:00:00Z","kinds":["book.create"],"size":1,"proposedTx":5}');
INSERT INTO released.records VALUES ('default', '$tokens', 'token:01MBHBQNN3R75Q8FTTKPDAD3K6', 1, 1, 0, 0, '{"id":"token:01MBHBQNN3R75Q8FTTKPDAD3K6","person":"ann","createdAt":"2027-01-04T00:00:00Z","expiresAt":"2027-02-03T00:00:00Z","hash":"a2391d51603155e77f9c37c942e4d59fff700924d35bfe6a77362e9a4c380199"}');
INSERT INTO released.records VALUES ('default', 'books', 'a', 1, 1, 1, 0, '{"id":"a","revision":1,"title":"One","isbn":"1","price":-1.5,"tags":[],"createdAt":"2027-01-04T00:00:00Z","updatedAt":"2027-01-04T00:00:00Z"}');
INSERT INTO released.records VALUES ('default', 'books', 'b', 2, 1, 4, 0, '{"id":"b","revision":2,"title":"Two é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000é😀\u0000","isbn":"2","price":13,"tags":["x"],"sequelOf":"a","createdAt":"2027-01-04T00:00:00Z","updatedAt":"2027-01-04T00:00:00Z"}');
INSERT INTO released.records VALUES ('default', 'books', 'gone', 2, 1, 2, 1, NULL);
INSERT INTO released.workspaces VALUES ('default', 5, '09971a85dd6d8350ddee3a188620260390c8c56f3a0e042910956ba46e6447d1', '{"generation":1,"appVersion":"1.0.0","collections":{"books":{"schemaVersion":1,"fields":["id","revision","createdAt","updatedAt","title","isbn","price","tags","sequelOf"],"required":["id","revision","createdAt","updatedAt","title","isbn","price","tags"],"defaults":["tags"],"indexes":{"isbn":"single","sequelOf":"single","title":"single","price":"single","tags":"list"},"guards":["the unique key isbn","the reference sequelOf to books"]}}}');
ALTER TABLE ONLY released.changes
    ADD CONSTRAINT changes_pkey PRIMARY KEY (workspace, tx, "position");
ALTER TABLE ONLY released.entries
    ADD CONSTRAINT entries_pkey PRIMARY KEY (workspace, collection, index_name, key, id);
ALTER TABLE ONLY released.log
    ADD CONSTRAINT log_pkey PRIMARY KEY (workspace, tx);
ALTER TABLE ONLY released.records
    ADD CONSTRAINT records_pkey PRIMARY KEY (workspace, collection, id);
ALTER TABLE ONLY released.workspaces
    ADD CONSTRAINT workspaces_pkey PRIMARY KEY (workspace);
CREATE INDEX log_agent ON released.log USING btree (workspace COLLATE "POSIX", agent, tx) WHERE (agent IS NOT NULL);
CREATE UNIQUE INDEX log_operation ON released.log USING btree (workspace COLLATE "POSIX", person, operation_id) WHERE (operation_id IS NOT NULL);
CREATE INDEX log_session ON released.log USING btree (workspace COLLATE "POSIX", session, tx) WHERE (session IS NOT NULL);
CREATE INDEX log_version ON released.log USING btree (version) WHERE (is_commit = 1);
