-- history again, added up by route and by block of 18 slots (3 hours), so that a week of some routes is few rows however many
-- routes there are. The empty name is all routes together. Triggers keep it, so it is right whichever version's fold() runs.

-- +goose Up
SET LOCAL idle_in_transaction_session_timeout = '5s';

CREATE TABLE hookonce.blocks (
    n     bigint   NOT NULL,
    block integer  NOT NULL,
    class smallint NOT NULL,
    name  bytea    NOT NULL,
    PRIMARY KEY (name, block, class)
) WITH (fillfactor = 80);

-- Its argument is the sign with which the changed rows count.
-- +goose StatementBegin
CREATE FUNCTION hookonce.add_to_blocks() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off SET jit = off AS $$
DECLARE
    emptied tid[];
BEGIN
    WITH added AS (
        INSERT INTO hookonce.blocks AS b (n, block, class, name)
        SELECT sum(c.n) * TG_ARGV[0]::integer, c.slot / 18, c.class, part.name
        FROM changed c, LATERAL (VALUES (c.name), ('')) part(name) GROUP BY 2, 3, 4
        ON CONFLICT (name, block, class) DO UPDATE SET n = b.n + excluded.n RETURNING b.ctid, b.n
    )
    SELECT array_agg(ctid) INTO emptied FROM added WHERE n = 0;
    DELETE FROM hookonce.blocks WHERE ctid = ANY (emptied);
    RETURN NULL;
END $$;
-- +goose StatementEnd

-- They fire in the order of their names. fold() deletes only rows that are zero.
CREATE TRIGGER inserted AFTER INSERT ON hookonce.history REFERENCING NEW TABLE AS changed
FOR EACH STATEMENT EXECUTE FUNCTION hookonce.add_to_blocks('1');
CREATE TRIGGER updated_new AFTER UPDATE ON hookonce.history REFERENCING NEW TABLE AS changed
FOR EACH STATEMENT EXECUTE FUNCTION hookonce.add_to_blocks('1');
CREATE TRIGGER updated_old AFTER UPDATE ON hookonce.history REFERENCING OLD TABLE AS changed
FOR EACH STATEMENT EXECUTE FUNCTION hookonce.add_to_blocks('-1');

INSERT INTO hookonce.blocks (n, block, class, name)
SELECT sum(h.n), h.slot / 18, h.class, part.name FROM hookonce.history h, LATERAL (VALUES (h.name), ('')) part(name)
GROUP BY 2, 3, 4 HAVING sum(h.n) <> 0 ORDER BY 4, 2, 3;
