package postgres

import (
	"context"
	"embed"
	"fmt"
	"io/fs"
	"time"

	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/lock"
)

//go:embed schema/*.sql
var schemaFiles embed.FS

// The codes of errors that setting up can meet.
const (
	noSuchTable     = "42P01"
	duplicateSchema = "42P06"
	duplicateRow    = "23505"
	notPermitted    = "42501"
	notSerializable = "40001"
	lockTimedOut    = "55P03"
)

// oldestServer is the first PostgreSQL that can list keys in order without sorting them all.
const oldestServer = 13

// upgradeTables brings the tables up to date. Nodes that start together take turns through a lease in a table, which unlike
// a session's lock works behind a transaction pooler and ends when its holder freezes.
func (b *Backend) upgradeTables(ctx context.Context) error {
	files, err := fs.Sub(schemaFiles, "schema")
	if err != nil {
		return err
	}
	locker, err := lock.NewPostgresTableLocker(lock.WithTableName("hookonce.schema_lock"),
		lock.WithTableLeaseDuration(10*time.Second), lock.WithTableHeartbeatInterval(2*time.Second),
		lock.WithTableLockTimeout(retryPause, 3000))
	if err != nil {
		return err
	}
	db := stdlib.OpenDBFromPool(b.queries.Pool)
	defer db.Close()
	provider, err := goose.NewProvider(goose.DialectPostgres, db, files,
		goose.WithTableName("hookonce.schema_versions"), goose.WithLocker(locker), goose.WithDisableGlobalRegistry(true))
	if err != nil {
		return err
	}
	sources := provider.ListSources()
	known := sources[len(sources)-1].Version

	var current int64
	err = b.query(ctx, statement{sql: `SELECT coalesce(max(version_id), 0) FROM hookonce.schema_versions`, row: into(&current)})
	switch {
	case sqlState(err) == noSuchTable:
		err = b.createSchema(ctx)
	case err == nil && current > known:
		err = fmt.Errorf("its schema is version %d and this hookonce knows only up to %d; run the newer hookonce", current, known)
	}
	if err != nil || current == known {
		return err
	}
	for told := false; ; told = true {
		if _, err = provider.Up(ctx); err == nil {
			return nil
		}
		if sqlState(err) != lockTimedOut || !sleep(ctx, time.Second) {
			return fmt.Errorf("upgrading the schema: %w", err)
		}
		if !told {
			b.log.Warn("the schema's upgrade is waiting for a backup or another long transaction to end", "database", b.core.name())
		}
	}
}

// createSchema looks first, because a user who was given the schema may have no right to create one.
func (b *Backend) createSchema(ctx context.Context) error {
	var exists bool
	var server int
	err := b.query(ctx, statement{
		sql: `SELECT to_regnamespace('hookonce') IS NOT NULL, current_setting('server_version_num')::integer / 10000`,
		row: into(&exists, &server),
	})
	if err == nil && server < oldestServer {
		return fmt.Errorf("it runs PostgreSQL %d, and hookonce needs %d or later", server, oldestServer)
	}
	if err != nil || exists {
		return err
	}
	switch err := b.queries.read(ctx, statement{sql: `CREATE SCHEMA hookonce`}); sqlState(err) {
	case duplicateSchema, duplicateRow: // another node was quicker
		return nil
	case notPermitted:
		return fmt.Errorf("%w; have the database's owner run CREATE SCHEMA hookonce AUTHORIZATION %q",
			err, b.queries.Config().ConnConfig.User)
	default:
		return err
	}
}
