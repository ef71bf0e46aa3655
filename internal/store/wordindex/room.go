package wordindex

import (
	"context"

	"github.com/hookonce/hookonce/internal/store"
	"github.com/hookonce/hookonce/internal/store/quota"
)

const (
	// The index gives up its room past this percentage of the store's limit, so that no sender is refused for its sake.
	// Retention keeps a store below that for as long as it has history to drop.
	yieldShare = quota.CrowdedShare - 1
	// blockRoom is more than any block takes.
	blockRoom = 4 << 20
)

// spare is how much the index may grow, or below zero how much it must give up.
func (b *Builder) spare(ctx context.Context) (int64, error) {
	usage, err := b.store.Usage(ctx)
	return min(quota.Limit(usage, b.maxSize)/100*yieldShare-usage.Live, max(usage.Room, 0)), err
}

// checkRoom returns store.ErrFull unless another block fits.
func (b *Builder) checkRoom(ctx context.Context) error {
	spare, err := b.spare(ctx)
	if err == nil && spare < blockRoom {
		return store.ErrFull
	}
	return err
}

// yieldRoom removes the oldest blocks if the store is crowded. It counts what they took, since usage may be late to show it.
func (r *round) yieldRoom(ctx context.Context) error {
	if len(r.blocks) == 0 {
		return nil
	}
	spare, err := r.spare(ctx)
	for ; err == nil && spare < 0 && len(r.blocks) > 0; r.blocks = r.blocks[1:] {
		var freed int64
		err = r.update(func(tx *store.Tx) error {
			freed = 0
			err := r.blocks[0].remove(tx)
			for _, access := range tx.KV.Accesses() {
				freed += int64(len(access.Stored.Value))
			}
			return err
		})
		spare += freed
	}
	return err
}
