package postgres

import (
	"context"
	"encoding/binary"

	"github.com/jackc/pgx/v5"

	"github.com/hookonce/hookonce/internal/event"
	"github.com/hookonce/hookonce/internal/store"
)

// History implements store.Browser.
func (b *Backend) History(ctx context.Context, steps store.Steps, routes []string) (*store.History, error) {
	history := store.NewHistory(steps, routes)
	var names byteas
	for route := range history.Routes {
		names.addString(route)
	}
	return history, b.query(ctx, statement{
		sql:     `SELECT name, in_all, step, class, n FROM hookonce.steps($1, $2, $3, $4)`,
		encoded: [][]byte{bigint(steps.First), bigint(steps.End()), bigint(steps.Width), names.bytes()},
		row: func(rows pgx.Rows) error {
			raw := rows.RawValues()
			step, class, n := binary.BigEndian.Uint64(raw[2]), binary.BigEndian.Uint16(raw[3]), int64(binary.BigEndian.Uint64(raw[4]))
			if class >= uint16(event.Classes) {
				return nil
			}
			if counts := history.Routes[string(raw[0])]; counts != nil {
				counts[step][class] += n
			}
			if raw[1][0] != 0 {
				history.All[step][class] += n
			}
			return nil
		},
	})
}
