CREATE SEQUENCE graph_epochs;

CREATE TABLE graph_threads (
    id bytea PRIMARY KEY,
    -- The head, and the parts of it that queries need. All are null until the first append.
    head json,
    status text COLLATE "C",
    due_ms bigint,
    log_start bigint,
    log_end bigint,
    -- The claim: its epoch, the store that asked for it, and that store's number for it.
    epoch bigint,
    owner bigint,
    ticket bigint,
    expires timestamptz,
    fenced boolean NOT NULL DEFAULT false,
    winding_down boolean NOT NULL DEFAULT false,
    -- The number of the claim's latest write, by which a repeated one is known.
    writes bigint NOT NULL DEFAULT 0
-- With room in its page, most steps change a row without touching an index.
) WITH (fillfactor = 70);
CREATE INDEX graph_threads_by_status ON graph_threads (status, id);
CREATE INDEX graph_threads_by_due ON graph_threads (due_ms) WHERE due_ms IS NOT NULL;

CREATE TABLE graph_records (
    thread bytea,
    number bigint,
    bytes bytea NOT NULL,
    PRIMARY KEY (thread, number)
);

-- A key may be too long for an index, so its hash and its beginning stand in.
CREATE TABLE graph_values (
    hash bytea PRIMARY KEY,
    key bytea NOT NULL,
    value bytea NOT NULL
);
CREATE INDEX graph_values_by_key ON graph_values (substr(key, 1, 500));

-- When a claim that was renewed at this time expires.
CREATE FUNCTION graph_expiry(renewed timestamptz) RETURNS timestamptz LANGUAGE sql STABLE AS $$
    SELECT renewed + interval '4 seconds'
$$;

-- Nobody can renew while the server is down, so its start renews every claim.
CREATE FUNCTION graph_is_held(expires timestamptz) RETURNS boolean LANGUAGE sql AS $$
    SELECT expires IS NOT NULL
        AND greatest(expires, graph_expiry(pg_postmaster_start_time())) > clock_timestamp()
$$;

-- Gives an epoch and the head, or else whether the holder is winding down.
-- `manner` says what happens to a holder: 'respect', 'fence' or 'replace'.
CREATE FUNCTION graph_claim(
    _id bytea, _owner bigint, _ticket bigint, manner text,
    OUT new_epoch bigint, OUT found_head text, OUT is_leaving boolean
) LANGUAGE plpgsql AS $$
DECLARE
    t graph_threads;
BEGIN
    -- There may be no row to lock yet, and epochs must be drawn in the order of the claims.
    PERFORM pg_advisory_xact_lock(1735549296, hashtext(encode(_id, 'hex')));
    SELECT * INTO t FROM graph_threads WHERE id = _id FOR UPDATE;
    found_head := t.head;
    is_leaving := t.winding_down;

    IF t.owner = _owner AND t.ticket = _ticket THEN
        new_epoch := t.epoch;
        UPDATE graph_threads SET expires = graph_expiry(clock_timestamp()) WHERE id = _id;
    -- A store asks again only when its earlier writer is gone.
    ELSIF NOT graph_is_held(t.expires) OR manner = 'replace'
        OR (t.owner = _owner AND t.ticket < _ticket)
    THEN
        new_epoch := nextval('graph_epochs');
        INSERT INTO graph_threads (id, epoch, owner, ticket, expires)
        VALUES (_id, new_epoch, _owner, _ticket, graph_expiry(clock_timestamp()))
        ON CONFLICT (id) DO UPDATE SET
            epoch = new_epoch, owner = _owner, ticket = _ticket, expires = excluded.expires,
            fenced = false, winding_down = false, writes = 0;
    ELSIF manner = 'fence' AND NOT t.fenced THEN
        UPDATE graph_threads SET fenced = true WHERE id = _id;
    END IF;
END
$$;

-- Appends, or with no head deletes. The outcome is 'stored', 'fenced' or 'gap'.
CREATE FUNCTION graph_write(
    _id bytea, _epoch bigint, _write bigint, _records bytea[],
    _head text, _status text, _due_ms bigint, _start bigint, _end bigint,
    OUT outcome text, OUT old_start bigint, OUT old_end bigint
) LANGUAGE plpgsql AS $$
DECLARE
    is_fenced boolean;
    latest_write bigint;
    first_number bigint := _end - cardinality(_records);
BEGIN
    SELECT fenced, writes, log_start, log_end INTO is_fenced, latest_write, old_start, old_end
    FROM graph_threads WHERE id = _id AND epoch = _epoch FOR UPDATE;

    IF latest_write >= _write THEN
        outcome := 'stored';
    ELSIF NOT FOUND OR is_fenced THEN
        outcome := 'fenced';
    ELSIF first_number <> coalesce(old_end, _start) OR _start < old_start OR _start > _end THEN
        outcome := 'gap';
    ELSE
        IF _start IS DISTINCT FROM old_start AND old_start IS NOT NULL THEN
            DELETE FROM graph_records
            WHERE thread = _id AND number >= old_start AND number < coalesce(_start, old_end);
        END IF;
        INSERT INTO graph_records (thread, number, bytes)
        SELECT _id, first_number + place - 1, record
        FROM unnest(_records) WITH ORDINALITY AS given (record, place)
        WHERE first_number + place - 1 >= _start;
        UPDATE graph_threads SET
            head = _head::json, status = _status, due_ms = _due_ms, log_start = _start,
            log_end = _end, writes = _write, expires = graph_expiry(clock_timestamp())
        WHERE id = _id;
        outcome := 'stored';
    END IF;
END
$$;

-- Renews claims, and gives the epochs of those that are lost.
CREATE FUNCTION graph_renew(ids bytea[], epochs bigint[]) RETURNS SETOF bigint LANGUAGE sql AS $$
    SELECT set_config('synchronous_commit', 'off', true);

    -- A locked row is being written, which renews it too.
    UPDATE graph_threads SET expires = graph_expiry(clock_timestamp()) WHERE id = ANY (ARRAY(
        SELECT id FROM graph_threads JOIN unnest(ids, epochs) AS held (id, epoch) USING (id, epoch)
        WHERE expires < graph_expiry(clock_timestamp() - interval '750 milliseconds')
        FOR UPDATE OF graph_threads SKIP LOCKED
    ));

    SELECT epoch FROM unnest(ids, epochs) AS held (id, epoch) WHERE coalesce(
        (SELECT fenced FROM graph_threads t WHERE t.id = held.id AND t.epoch = held.epoch), true
    );
$$;

-- It does not wait for the disk: a claim that a crash brings back expires.
CREATE FUNCTION graph_release(_id bytea, _owner bigint, _ticket bigint) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    is_empty boolean;
BEGIN
    PERFORM set_config('synchronous_commit', 'off', true);
    UPDATE graph_threads SET epoch = NULL, owner = NULL, ticket = NULL, expires = NULL
    WHERE id = _id AND owner = _owner AND ticket = _ticket
    RETURNING status IS NULL INTO is_empty;
    IF is_empty THEN
        DELETE FROM graph_threads WHERE id = _id;
    END IF;
END
$$;
