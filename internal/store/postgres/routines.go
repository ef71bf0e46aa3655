package postgres

import (
	"context"
	_ "embed"
	"fmt"

	"github.com/hookonce/hookonce/internal/store"
)

//go:embed routines.sql
var routines string

// routinesVersion rises with every release that changes routines.sql, so that an older node never puts its own back.
const routinesVersion = 4

// installRoutines is one statement, so that the routines change together and a node that freezes holds no lock.
func (b *Backend) installRoutines(ctx context.Context) error {
	err := b.amend(ctx, statement{sql: fmt.Sprintf(`DO $install$ BEGIN
		UPDATE hookonce.installed SET routines = %[1]d WHERE routines < %[1]d;
		IF FOUND THEN EXECUTE $routines$%[2]s$routines$; END IF;
	END $install$`, routinesVersion, routines)})
	if err != nil {
		return fmt.Errorf("installing the routines: %w", err)
	}
	return nil
}

func (b *Backend) checkFormat(ctx context.Context) error {
	var format store.Format
	err := b.query(ctx, statement{sql: `SELECT format FROM hookonce.installed`, row: into(&format)})
	if err == nil && format > store.NewestFormat {
		return fmt.Errorf("its data has format %d and this hookonce reads only up to %d; run the newer hookonce",
			format, store.NewestFormat)
	}
	return err
}

// RaiseFormat implements store.Backend.
func (b *Backend) RaiseFormat(format store.Format) error {
	return b.amend(b.ctx, statement{sql: `SELECT hookonce.raise_format($1)`, args: []any{int64(format)}})
}

// amend runs a statement that changes hookonce.installed. Where transactions are serializable by default, it fails when
// another node gets there first, and then finds nothing left to do.
func (b *Backend) amend(ctx context.Context, s statement) error {
	err := b.query(ctx, s)
	if sqlState(err) == notSerializable {
		err = b.query(ctx, s)
	}
	return err
}
