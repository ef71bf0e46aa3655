-- A receipt also tells the other nodes what its batch changed: the routes, and the system stores. One from 0.1.0 names nothing,
-- and so may have changed anything.

-- +goose Up
SET LOCAL idle_in_transaction_session_timeout = '5s';
-- The running nodes' commits queue behind this lock, so it must not wait for a pg_dump to end.
SET LOCAL lock_timeout = '200ms';

ALTER TABLE hookonce.receipts ADD xid xid8, ADD node bigint, ADD names bytea[];
ALTER TABLE hookonce.receipts ALTER xid SET DEFAULT pg_current_xact_id();
CREATE INDEX receipts_xid ON hookonce.receipts (xid);
