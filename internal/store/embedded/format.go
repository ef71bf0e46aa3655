package embedded

import (
	"fmt"
	"os"
	"strconv"
	"time"

	"go.etcd.io/bbolt"

	"github.com/hookonce/hookonce/internal/store"
	"github.com/hookonce/hookonce/kv/runs"
)

func checkFormat(tx *bbolt.Tx) error {
	if info, err := os.Stat(tx.DB().Path()); err != nil {
		return err
	} else if info.Size() < tx.Size() {
		return fmt.Errorf("%w: %s ends early, at byte %d", errIndexDamaged, indexFile, info.Size())
	}
	meta := tx.Bucket(metaBucket)
	if meta == nil {
		return fmt.Errorf("%w: %s is not hookonce's", errIndexDamaged, indexFile)
	}
	if found := formatOf(tx); found < store.Format1 || found > store.NewestFormat {
		return fmt.Errorf("%w: it has format %.20q and this one reads up to %d; use the hookonce that wrote it",
			errNewer, meta.Get(formatKey), store.NewestFormat)
	}
	return nil
}

// formatOf is zero for a format that is not a number.
func formatOf(tx *bbolt.Tx) store.Format {
	number, _ := strconv.Atoi(string(tx.Bucket(metaBucket).Get(formatKey)))
	return store.Format(number)
}

func putFormat(tx *bbolt.Tx, format store.Format) error {
	return tx.Bucket(metaBucket).Put(formatKey, []byte(strconv.Itoa(int(format))))
}

// packed makes no runs in a folder that an earlier version can still open.
func (e *engine) packed(size runs.Size) runs.Size {
	if e.format < store.Format3 {
		return runs.Unpacked
	}
	return size
}

// Format is what the folder is marked with.
func (b *Backend) Format() (found store.Format, err error) {
	err = b.engine.Load().index.view(func(tx *bbolt.Tx) error {
		found = formatOf(tx)
		return nil
	})
	return found, err
}

// RaiseFormat implements store.Backend.
func (b *Backend) RaiseFormat(format store.Format) error {
	found, err := b.Format()
	if err != nil || found >= format {
		return err
	}
	return unavailable(b.withUpkeep(func(e *engine, _ time.Time) error {
		err := e.index.update(func(tx *bbolt.Tx) error { return putFormat(tx, max(format, e.format)) })
		if err == nil {
			e.format = max(format, e.format)
		}
		return err
	}))
}
