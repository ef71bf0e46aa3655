package postgres

import (
	"encoding/binary"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/hookonce/hookonce/internal/event"
	"github.com/hookonce/hookonce/internal/store"
)

// maxBatchedPage is the longest page of one route's events that is read together with others, as a survey of many routes asks.
const maxBatchedPage = 128

// page is a request for some of one route's events, and its answer.
type page struct {
	job
	facets, before []byte
	filter         store.Filter
	events         []*event.Event
	damage         error // of one of the events
}

func (b *Backend) readPage(p *page) ([]*event.Event, error) {
	p.weight = 1 + p.filter.Limit/16
	if err := b.pages.do(p); err != nil {
		return nil, err
	}
	slices.SortFunc(p.events, func(a, b *event.Event) int { return a.ID.Compare(b.ID) })
	if !p.filter.Oldest {
		slices.Reverse(p.events)
	}
	return p.events, unavailable(p.damage)
}

func (b *Backend) runPages(pages []*page) {
	var facets, from, before byteas
	var oldest booleans
	var limits bigints
	for _, p := range pages {
		facets.add(p.facets)
		from.add(p.filter.From[:])
		before.add(p.before)
		oldest.add(p.filter.Oldest)
		limits.add(int64(p.filter.Limit))
	}
	err := b.query(b.ctx, statement{
		sql:     `SELECT nth, id, version, data FROM hookonce.pages($1, $2, $3, $4, $5)`,
		encoded: [][]byte{facets.bytes(), from.bytes(), before.bytes(), oldest.bytes(), limits.bytes()},
		row: func(rows pgx.Rows) error {
			raw := rows.RawValues()
			p := pages[binary.BigEndian.Uint64(raw[0])-1]
			if e, err := decodeEvent(event.ID(raw[1]), binary.BigEndian.Uint64(raw[2]), slices.Clone(raw[3])); err != nil {
				p.damage = err
			} else {
				p.events = append(p.events, e)
			}
			return nil
		},
	})
	for _, p := range pages {
		p.done <- err
	}
}
