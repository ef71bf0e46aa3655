-- The frequent statements live here because the server keeps a routine's plans even behind a transaction pooler. Those
-- plans may be made while the tables are empty, so each routine rules out the ones that would not survive growth.
--
-- A change here raises routinesVersion. Older nodes go on calling these, so a routine keeps its meaning for as long as it
-- keeps its arguments; with other arguments it is a new one, which stands beside the old.

CREATE OR REPLACE FUNCTION hookonce.now() RETURNS bigint LANGUAGE sql VOLATILE
AS 'SELECT floor(date_part(''epoch'', clock_timestamp()) * 1000)::bigint';

CREATE OR REPLACE FUNCTION hookonce.head(name bytea) RETURNS bytea LANGUAGE sql IMMUTABLE AS 'SELECT substr(name, 1, 2048)';
CREATE OR REPLACE FUNCTION hookonce.tail(name bytea) RETURNS bytea LANGUAGE sql IMMUTABLE AS 'SELECT substr(name, 2049)';
CREATE OR REPLACE FUNCTION hookonce.digest(name bytea) RETURNS bytea LANGUAGE sql IMMUTABLE
AS 'SELECT CASE WHEN length(name) > 2048 THEN sha256(name) ELSE ''''::bytea END';

-- OFFSET 0 keeps this an index probe when it is joined to a list of names.
CREATE OR REPLACE FUNCTION hookonce.key(p_store bytea, p_name bytea)
RETURNS TABLE (place tid, version bigint, expires bigint, owner bytea, value bytea) LANGUAGE sql STABLE AS $$
    SELECT k.ctid, k.version, k.expires, k.owner, k.value FROM hookonce.keys k
    WHERE k.store = p_store AND k.head = hookonce.head(p_name) AND k.digest = hookonce.digest(p_name) OFFSET 0
$$;

-- The live keys whose names are at least p_from and below p_to.
CREATE OR REPLACE FUNCTION hookonce.list(p_store bytea, p_from bytea, p_to bytea, p_now bigint, p_limit bigint)
RETURNS TABLE (name bytea, version bigint, expires bigint, owner bytea, value bytea) LANGUAGE plpgsql STABLE
SET enable_seqscan = off SET enable_bitmapscan = off SET enable_sort = off SET jit = off AS $$
BEGIN
    RETURN QUERY SELECT k.head || k.tail, k.version, k.expires, k.owner, k.value FROM hookonce.keys k
    WHERE k.store = p_store AND k.head BETWEEN hookonce.head(p_from) AND hookonce.head(p_to)
        AND k.head || k.tail >= p_from AND k.head || k.tail < p_to AND (k.expires = 0 OR k.expires > p_now)
    ORDER BY k.head, k.tail LIMIT p_limit;
END $$;

-- Looks up keys (kind 0), events (1) and payloads (2). Data longer than p_max is left out, to be fetched on its own.
CREATE OR REPLACE FUNCTION hookonce.read(p_max bigint, p_kind smallint[], p_store bytea[], p_name bytea[])
RETURNS TABLE (nth bigint, version bigint, expires bigint, owner bytea, size integer, data bytea) LANGUAGE plpgsql STABLE
SET enable_seqscan = off SET enable_bitmapscan = off SET plan_cache_mode = force_generic_plan SET jit = off AS $$
BEGIN
    RETURN QUERY
    SELECT r.nth, f.version, f.expires, f.owner, length(f.data), CASE WHEN length(f.data) <= p_max THEN f.data END
    FROM unnest(p_kind, p_store, p_name) WITH ORDINALITY r(kind, store, name, nth), LATERAL (
        SELECT k.version, k.expires, k.owner, k.value FROM hookonce.key(r.store, r.name) k WHERE r.kind = 0
        UNION ALL SELECT e.version, 0, NULL, e.data FROM hookonce.events e WHERE r.kind = 1 AND e.id = r.name
        UNION ALL SELECT 0, 0, NULL, p.data FROM hookonce.payloads p WHERE r.kind = 2 AND p.id = r.name
        LIMIT 1
    ) f(version, expires, owner, data);
END $$;

-- Takes the first IDs of each facet from one of the by_ indexes, and reads the first of those.
CREATE OR REPLACE FUNCTION hookonce.browse(p_column text, p_facets bytea[], p_from bytea, p_before bytea, p_oldest boolean, p_limit bigint)
RETURNS TABLE (id bytea, version bigint, data bytea) LANGUAGE plpgsql STABLE
SET enable_seqscan = off SET enable_bitmapscan = off SET enable_sort = off SET jit = off AS $$
BEGIN
    RETURN QUERY EXECUTE format('
        SELECT e.id, e.version, e.data FROM (
            SELECT hit.id FROM unnest($1) facet, LATERAL (
                SELECT substr(%1$I, 9) AS id FROM hookonce.events
                WHERE %1$I >= facet || $2 AND %1$I < facet || $3 ORDER BY %1$I %2$s LIMIT $4
            ) hit ORDER BY 1 %2$s LIMIT $4
        ) page, LATERAL (SELECT * FROM hookonce.events WHERE id = page.id OFFSET 0) e ORDER BY page.id %2$s',
        p_column, CASE WHEN p_oldest THEN 'ASC' ELSE 'DESC' END)
    USING p_facets, p_from, p_before, p_limit;
END $$;

-- browse() by class for many pages at once. Each page's facets are joined into one value.
CREATE OR REPLACE FUNCTION hookonce.pages(p_facets bytea[], p_from bytea[], p_before bytea[], p_oldest boolean[], p_limit bigint[])
RETURNS TABLE (nth bigint, id bytea, version bigint, data bytea) LANGUAGE plpgsql STABLE
SET enable_seqscan = off SET enable_bitmapscan = off SET enable_sort = off SET jit = off
SET plan_cache_mode = force_generic_plan AS $$
BEGIN
    RETURN QUERY SELECT p.nth, hit.id, hit.version, hit.data
    FROM unnest(p_facets, p_from, p_before, p_oldest, p_limit) WITH ORDINALITY p(facets, start, before, oldest, most, nth), LATERAL (
        (SELECT e.* FROM generate_series(1, length(p.facets), 8) i, LATERAL (
            SELECT e.id, e.version, e.data FROM hookonce.events e
            WHERE e.by_class >= substr(p.facets, i, 8) || p.start AND e.by_class < substr(p.facets, i, 8) || p.before
            ORDER BY e.by_class LIMIT p.most
        ) e WHERE p.oldest ORDER BY e.id LIMIT p.most)
        UNION ALL
        (SELECT e.* FROM generate_series(1, length(p.facets), 8) i, LATERAL (
            SELECT e.id, e.version, e.data FROM hookonce.events e
            WHERE e.by_class >= substr(p.facets, i, 8) || p.start AND e.by_class < substr(p.facets, i, 8) || p.before
            ORDER BY e.by_class DESC LIMIT p.most
        ) e WHERE NOT p.oldest ORDER BY e.id DESC LIMIT p.most)
    ) hit;
END $$;

CREATE OR REPLACE FUNCTION hookonce.queued(p_route bytea, p_destination bytea, p_first bigint, p_last bigint, p_limit bigint)
RETURNS TABLE (id bytea, due bigint) LANGUAGE plpgsql STABLE
SET enable_seqscan = off SET enable_bitmapscan = off SET enable_sort = off SET jit = off
SET plan_cache_mode = force_generic_plan AS $$
BEGIN
    RETURN QUERY SELECT q.id, q.due FROM hookonce.queue q
    WHERE q.route = p_route AND q.destination = p_destination AND q.due BETWEEN p_first AND p_last
    ORDER BY q.due, q.id LIMIT p_limit;
END $$;

-- The queues of some routes, or with NULL of all. It steps from each to the next without reading the rows between.
CREATE OR REPLACE FUNCTION hookonce.fronts(p_routes bytea[])
RETURNS TABLE (route bytea, destination bytea, in_flight boolean, due bigint) LANGUAGE plpgsql STABLE
SET enable_seqscan = off SET enable_bitmapscan = off SET enable_sort = off SET jit = off
SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    wanted bytea;
BEGIN
    FOREACH wanted IN ARRAY coalesce(p_routes, '{""}') LOOP
        SELECT q.route, q.destination, q.due INTO route, destination, due FROM hookonce.queue q
        WHERE q.route >= wanted ORDER BY 1, 2, 3 LIMIT 1;
        WHILE route = wanted OR route IS NOT NULL AND p_routes IS NULL LOOP
            in_flight := due < 0;
            IF in_flight THEN
                SELECT q.due INTO due FROM hookonce.queue q
                WHERE q.route = fronts.route AND q.destination = fronts.destination AND q.due >= 0 ORDER BY q.due LIMIT 1;
            END IF;
            RETURN NEXT;
            SELECT q.route, q.destination, q.due INTO route, destination, due FROM hookonce.queue q
            WHERE (q.route, q.destination) > (fronts.route, fronts.destination) ORDER BY 1, 2, 3 LIMIT 1;
        END LOOP;
    END LOOP;
END $$;

-- What other nodes' batches have changed that an earlier snapshot did not see. The empty name stands for anything.
CREATE OR REPLACE FUNCTION hookonce.changes(p_node bigint, p_since text, OUT snapshot text, OUT names bytea[]) LANGUAGE plpgsql STABLE
SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    since pg_snapshot := p_since;
    present pg_snapshot := pg_current_snapshot();
BEGIN
    snapshot := present;
    IF pg_snapshot_xmax(present) < pg_snapshot_xmax(since) THEN -- a fail-over has lost some commits
        names := '{""}';
    ELSIF snapshot <> p_since THEN
        names := ARRAY(
            SELECT DISTINCT name FROM (
                SELECT r.node, r.names FROM hookonce.receipts r
                WHERE r.xid >= pg_snapshot_xmax(since) AND r.xid < pg_snapshot_xmax(present)
                UNION ALL
                SELECT r.node, r.names FROM hookonce.receipts r WHERE r.xid = ANY (ARRAY(SELECT pg_snapshot_xip(since)))
            ) r, unnest(coalesce(r.names, '{""}')) name WHERE r.node IS DISTINCT FROM p_node);
    END IF;
END $$;

-- Counts events by step, from the slot p_first up to p_end. A row counts for the route that it names, if any, and with in_all for all.
CREATE OR REPLACE FUNCTION hookonce.steps(p_first bigint, p_end bigint, p_width bigint, p_routes bytea[])
RETURNS TABLE (name bytea, in_all boolean, step bigint, class smallint, n bigint) LANGUAGE plpgsql STABLE
SET enable_sort = off SET jit = off SET work_mem = '32MB' SET plan_cache_mode = force_custom_plan AS $$
BEGIN
    RETURN QUERY SELECT t.name, true, (t.slot - p_first) / p_width, t.class, t.n FROM hookonce.tallies t
    WHERE t.slot >= p_first AND t.slot < p_end AND t.class > 0;
    IF p_first % 18 = 0 AND p_width % 18 = 0 THEN
        RETURN QUERY SELECT r.name, r.name = '', (b.block * 18 - p_first) / p_width, b.class, b.n
        FROM unnest(array_append(p_routes, '')) r(name), LATERAL (
            SELECT * FROM hookonce.blocks b WHERE b.name = r.name AND b.block >= p_first / 18 AND b.block < p_end / 18 OFFSET 0
        ) b;
    ELSE
        RETURN QUERY SELECT r.name, true, (h.slot - p_first) / p_width, h.class, sum(h.n)::bigint
        FROM hookonce.history h LEFT JOIN unnest(p_routes) r(name) ON r.name = h.name
        WHERE h.slot >= p_first AND h.slot < p_end GROUP BY 1, 3, 4;
    END IF;
END $$;

CREATE OR REPLACE FUNCTION hookonce.expired(p_before bigint, p_limit bigint)
RETURNS TABLE (store bytea, name bytea, version bigint, size integer) LANGUAGE plpgsql STABLE
SET enable_seqscan = off SET enable_bitmapscan = off SET enable_sort = off SET jit = off AS $$
BEGIN
    RETURN QUERY SELECT k.store, k.head || k.tail, k.version, length(k.value) FROM hookonce.keys k
    WHERE k.expires <> 0 AND k.expires < p_before ORDER BY k.expires LIMIT p_limit;
END $$;

-- Commits a batch of changes that touch different keys and events. Arrays with one prefix are the columns of one table,
-- and each row names its change. A change that is out of date (stale) or must let another go first (behind) writes
-- nothing. It commits by itself, so no lock is ever held while the server waits for the node.
-- The usual statements unnest in a select list, because in FROM each array is first copied into a table of its own.
CREATE OR REPLACE PROCEDURE hookonce.commit(
    INOUT stale integer[], INOUT behind integer[],
    p_batch bigint, p_deadline bigint, p_again boolean, p_node bigint, p_format bigint,
    -- advisory locks, in the one order that every node uses
    a_lock bigint[], a_exclusive boolean[],
    -- changes: when what it read expires, its place on the waitlist, and how long to keep that place if it loses
    c_writes boolean[], c_until bigint[], c_since bigint[], c_hold bigint[],
    -- what each change reads and writes, by lock
    u_change integer[], u_lock bigint[], u_reads boolean[], u_writes boolean[],
    -- keys; the operation is 0 to read, 1 to replace, 2 to delete and 3 to insert, and version 0 means absent
    k_change integer[], k_op smallint[], k_version bigint[], k_store bytea[], k_name bytea[],
    k_expires bigint[], k_owner bytea[], k_value bytea[],
    -- listings, with a digest of what they returned
    l_change integer[], l_store bytea[], l_from bytea[], l_to bytea[], l_now bigint[], l_limit bigint[], l_digest bytea[],
    -- events that were read; the operation is 0 to leave, 1 to replace, 2 to delete and 4 to replace with the payload
    r_change integer[], r_op smallint[], r_version bigint[], r_id bytea[],
    -- rows to write
    e_change integer[], e_new boolean[], e_slot integer[], e_class smallint[], e_id bytea[], e_route bytea[],
    e_by_class bytea[], e_by_reason bytea[], e_by_key bytea[], e_data bytea[],
    b_change integer[], b_id bytea[], b_data bytea[],
    q_change integer[], q_due bigint[], q_id bytea[], q_route bytea[], q_destination bytea[],
    t_change integer[], t_n bigint[], t_bytes bigint[], t_slot integer[], t_class smallint[], t_name bytea[]
) LANGUAGE plpgsql AS $$
DECLARE
    clock bigint;
    needed_format bigint;
    contested boolean;
    lost integer[];
    replaced bytea[];
    dropped bytea[];
    emptied bytea[];
    former_routes bytea[];
BEGIN
    -- Each statement below must see what was committed while the locks were awaited.
    IF current_setting('transaction_isolation') <> 'read committed' THEN
        COMMIT;
        SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    END IF;
    PERFORM set_config('lock_timeout', '3s', true), set_config('plan_cache_mode', 'force_generic_plan', true),
        set_config('enable_seqscan', 'off', true), set_config('enable_bitmapscan', 'off', true),
        set_config('enable_sort', 'off', true), set_config('jit', 'off', true), set_config('work_mem', '64MB', true),
        set_config('synchronous_commit',
            CASE current_setting('synchronous_commit') WHEN 'remote_apply' THEN 'remote_apply' ELSE 'on' END, true);
    PERFORM CASE WHEN a.exclusive THEN pg_advisory_xact_lock(a.lock) ELSE pg_advisory_xact_lock_shared(a.lock) END
    FROM (SELECT unnest(a_lock), unnest(a_exclusive)) a(lock, exclusive);
    clock := hookonce.now();

    SELECT (SELECT r.lost FROM hookonce.receipts r WHERE r.deadline = p_deadline AND r.batch = p_batch),
        (SELECT i.format FROM hookonce.installed i), EXISTS (SELECT FROM hookonce.turns t WHERE t.until > clock)
    INTO stale, needed_format, contested;
    IF stale IS NOT NULL THEN
        -- Writing the receipt again makes this answer wait for synchronous standbys too.
        UPDATE hookonce.receipts r SET lost = r.lost WHERE r.deadline = p_deadline AND r.batch = p_batch;
        COMMIT;
        RETURN;
    ELSIF clock > p_deadline + 60000 THEN
        RAISE 'the outcome of this commit is no longer on record';
    ELSIF p_format < needed_format THEN
        RAISE 'the other nodes use features that this hookonce would misread; upgrade it';
    END IF;

    stale := '{}';
    IF clock >= p_deadline OR clock >= ANY (c_until) THEN
        stale := ARRAY(
            SELECT c.change::integer FROM unnest(c_until) WITH ORDINALITY c(until, change) WHERE clock >= least(c.until, p_deadline));
    END IF;
    IF k_change IS NOT NULL THEN
        stale := stale || ARRAY(
            SELECT k.change
            FROM (SELECT unnest(k_change), unnest(k_version), unnest(k_store), unnest(k_name)) k(change, version, store, name)
            WHERE k.version <> coalesce((SELECT s.version FROM hookonce.key(k.store, k.name) s), 0));
    END IF;
    IF r_change IS NOT NULL THEN
        stale := stale || ARRAY(
            SELECT r.change FROM (SELECT unnest(r_change), unnest(r_version), unnest(r_id)) r(change, version, id)
            WHERE r.version <> coalesce((SELECT e.version FROM hookonce.events e WHERE e.id = r.id), 0));
    END IF;
    FOR i IN 1 .. coalesce(cardinality(l_change), 0) LOOP
        IF l_digest[i] <> (
            SELECT sha256(coalesce(string_agg(int8send(s.version) || int4send(length(s.name)) || s.name, '' ORDER BY s.name), ''))
            FROM hookonce.list(l_store[i], l_from[i], l_to[i], l_now[i], l_limit[i]) s
        ) THEN
            stale := stale || l_change[i];
        END IF;
    END LOOP;

    behind := '{}';
    IF stale <> '{}' OR contested THEN
        behind := ARRAY(
            SELECT u.change FROM hookonce.turns t, unnest(u_change, u_lock, u_writes) u(change, lock, writes)
            WHERE t.until > clock AND t.node <> p_node AND u.writes AND u.lock = ANY (t.locks) AND t.since < c_since[u.change]);
        DELETE FROM hookonce.turns t WHERE t.node = p_node AND t.since = ANY (c_since);
        INSERT INTO hookonce.turns (node, since, until, locks)
        SELECT p_node, c_since[u.change], clock + max(c_hold[u.change]), array_agg(u.lock)
        FROM unnest(u_change, u_lock, u_reads) u(change, lock, reads)
        WHERE u.reads AND u.change = ANY (stale || behind) GROUP BY 2
        ON CONFLICT DO NOTHING;
    END IF;
    lost := stale || behind;

    IF 2 = ANY (k_op) THEN
        DELETE FROM hookonce.keys WHERE ctid = ANY (ARRAY(
            SELECT s.place FROM unnest(k_change, k_op, k_store, k_name) k(change, op, store, name), hookonce.key(k.store, k.name) s
            WHERE k.op = 2 AND k.change <> ALL (lost)));
    END IF;
    IF 3 = ANY (k_op) THEN
        INSERT INTO hookonce.keys (version, expires, store, head, digest, tail, owner, value)
        SELECT p_batch, k.expires, k.store, hookonce.head(k.name), hookonce.digest(k.name), hookonce.tail(k.name), k.owner, k.value
        FROM (SELECT unnest(k_change), unnest(k_op), unnest(k_store), unnest(k_name), unnest(k_expires), unnest(k_owner), unnest(k_value))
            k(change, op, store, name, expires, owner, value)
        WHERE k.op = 3 AND k.change <> ALL (lost);
    END IF;
    IF 1 = ANY (k_op) THEN
        INSERT INTO hookonce.keys (version, expires, store, head, digest, tail, owner, value)
        SELECT p_batch, k.expires, k.store, hookonce.head(k.name), hookonce.digest(k.name), hookonce.tail(k.name), k.owner, k.value
        FROM (SELECT unnest(k_change), unnest(k_op), unnest(k_store), unnest(k_name), unnest(k_expires), unnest(k_owner), unnest(k_value))
            k(change, op, store, name, expires, owner, value)
        WHERE k.op = 1 AND k.change <> ALL (lost)
        ON CONFLICT (store, head, digest) DO UPDATE
        SET version = excluded.version, expires = excluded.expires, owner = excluded.owner, value = excluded.value;
    END IF;

    IF 0 <> ANY (r_op) THEN
        SELECT array_agg(r.id), array_agg(r.id) FILTER (WHERE r.op = 2), array_agg(r.id) FILTER (WHERE r.op >= 2)
        INTO replaced, dropped, emptied
        FROM (SELECT unnest(r_change), unnest(r_op), unnest(r_id))
            r(change, op, id) WHERE r.op <> 0 AND r.change <> ALL (lost);

        WITH tallied AS (
            INSERT INTO hookonce.tallies (n, bytes, slot, class, name)
            SELECT -count(*), -sum(length(e.data) + CASE WHEN e.id = ANY (emptied)
                THEN (SELECT length(p.data) FROM hookonce.payloads p WHERE p.id = e.id) ELSE 0 END), e.slot, e.class, e.route
            FROM hookonce.events e WHERE e.id = ANY (replaced) GROUP BY e.slot, e.class, e.route RETURNING name
        )
        SELECT array_agg(name) INTO former_routes FROM tallied;

        -- The order rules out the primary key, which also holds the ID but would be read from end to end.
        DELETE FROM hookonce.queue
        WHERE ctid = ANY (ARRAY(SELECT q.ctid FROM hookonce.queue q WHERE q.id = ANY (replaced) ORDER BY q.id));
        IF emptied IS NOT NULL THEN
            DELETE FROM hookonce.payloads p WHERE p.id = ANY (emptied);
            DELETE FROM hookonce.events e WHERE e.id = ANY (dropped);
        END IF;
    END IF;

    IF true = ANY (e_new) THEN
        INSERT INTO hookonce.events (version, slot, class, id, route, by_class, by_reason, by_key, data)
        SELECT p_batch, e.slot, e.class, e.id, e.route, e.by_class, e.by_reason, e.by_key, e.data
        FROM (SELECT unnest(e_change), unnest(e_new), unnest(e_slot), unnest(e_class), unnest(e_id),
            unnest(e_route), unnest(e_by_class), unnest(e_by_reason), unnest(e_by_key), unnest(e_data))
            e(change, is_new, slot, class, id, route, by_class, by_reason, by_key, data)
        WHERE e.is_new AND e.change <> ALL (lost);
    END IF;
    IF false = ANY (e_new) THEN
        -- These rows all exist. Unlike an UPDATE with a join, this has only one plan.
        INSERT INTO hookonce.events (version, slot, class, id, route, by_class, by_reason, by_key, data)
        SELECT p_batch, e.slot, e.class, e.id, e.route, e.by_class, e.by_reason, e.by_key, e.data
        FROM (SELECT unnest(e_change), unnest(e_new), unnest(e_slot), unnest(e_class), unnest(e_id),
            unnest(e_route), unnest(e_by_class), unnest(e_by_reason), unnest(e_by_key), unnest(e_data))
            e(change, is_new, slot, class, id, route, by_class, by_reason, by_key, data)
        WHERE NOT e.is_new AND e.change <> ALL (lost)
        ON CONFLICT (id) DO UPDATE SET version = excluded.version, class = excluded.class, route = excluded.route,
            by_class = excluded.by_class, by_reason = excluded.by_reason, by_key = excluded.by_key, data = excluded.data;
    END IF;
    IF cardinality(b_change) > 0 THEN
        INSERT INTO hookonce.payloads (id, data)
        SELECT b.id, b.data FROM (SELECT unnest(b_change), unnest(b_id), unnest(b_data))
            b(change, id, data) WHERE b.change <> ALL (lost);
    END IF;
    IF cardinality(q_change) > 0 THEN
        INSERT INTO hookonce.queue (due, id, route, destination)
        SELECT q.due, q.id, q.route, q.destination
        FROM (SELECT unnest(q_change), unnest(q_due), unnest(q_id), unnest(q_route), unnest(q_destination))
            q(change, due, id, route, destination)
        WHERE q.change <> ALL (lost);
    END IF;
    INSERT INTO hookonce.tallies (n, bytes, slot, class, name)
    SELECT sum(t.n), sum(t.bytes), t.slot, t.class, t.name
    FROM (SELECT unnest(t_change), unnest(t_n), unnest(t_bytes), unnest(t_slot), unnest(t_class), unnest(t_name))
            t(change, n, bytes, slot, class, name)
    WHERE t.change <> ALL (lost) GROUP BY t.slot, t.class, t.name;

    IF p_again OR NOT array_positions(c_writes, true) <@ lost THEN
        INSERT INTO hookonce.receipts (deadline, batch, lost, node, names) VALUES (p_deadline, p_batch, lost, p_node, ARRAY(
            SELECT unnest(e_route || former_routes)
            UNION SELECT k.store FROM (SELECT unnest(k_op), unnest(k_store)) k(op, store) WHERE k.op <> 0 AND substr(k.store, 1, 1) = '$'));
    END IF;
    COMMIT;
END $$;

-- Adds up the tallies and clears away old receipts and turns. One node does it at a time; the others return at once.
CREATE OR REPLACE PROCEDURE hookonce.fold(INOUT folded bigint) LANGUAGE plpgsql AS $$
DECLARE
    clock bigint := hookonce.now();
    emptied tid[];
BEGIN
    COMMIT;
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    folded := 0;
    IF NOT pg_try_advisory_xact_lock(x'686f6f6b'::integer, 1) THEN
        RETURN;
    END IF;
    PERFORM set_config('synchronous_commit', 'off', true), set_config('jit', 'off', true);
    WITH taken AS (
        DELETE FROM hookonce.tallies RETURNING *
    ), totalled AS (
        INSERT INTO hookonce.totals AS t (n, bytes, class, name)
        SELECT sum(n), sum(bytes), class, name FROM taken GROUP BY class, name
        ON CONFLICT (name, class) DO UPDATE SET n = t.n + excluded.n, bytes = t.bytes + excluded.bytes
    ), slotted AS (
        INSERT INTO hookonce.history AS h (n, slot, class, name)
        SELECT sum(n), slot, class, name FROM taken WHERE class <> 0 GROUP BY slot, class, name HAVING sum(n) <> 0
        ON CONFLICT (slot, name, class) DO UPDATE SET n = h.n + excluded.n RETURNING h.ctid, h.n
    )
    SELECT (SELECT count(*) FROM taken), ARRAY(SELECT ctid FROM slotted WHERE n = 0) INTO folded, emptied;
    IF folded > 0 THEN
        DELETE FROM hookonce.totals WHERE n = 0 AND bytes = 0;
    END IF;
    PERFORM set_config('enable_seqscan', 'off', true), set_config('enable_bitmapscan', 'off', true);
    DELETE FROM hookonce.history WHERE ctid = ANY (emptied);
    DELETE FROM hookonce.receipts WHERE deadline < clock - 90000;
    DELETE FROM hookonce.turns WHERE ctid = ANY (ARRAY(SELECT ctid FROM hookonce.turns WHERE until < clock FOR UPDATE SKIP LOCKED));
    COMMIT;
END $$;

-- Shuts out the nodes that cannot read a format. Those of format 1 do not name theirs, so the commit that they call goes.
CREATE OR REPLACE FUNCTION hookonce.raise_format(p_format bigint) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    unchecked regprocedure;
BEGIN
    UPDATE hookonce.installed SET format = p_format WHERE format < p_format;
    FOR unchecked IN SELECT p.oid FROM pg_proc p
        WHERE p.pronamespace = 'hookonce'::regnamespace AND p.proname = 'commit' AND 'p_format' <> ALL (p.proargnames)
    LOOP
        EXECUTE format('DROP PROCEDURE IF EXISTS %s', unchecked);
    END LOOP;
END $$;
