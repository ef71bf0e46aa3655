package embedded

import (
	"slices"

	"go.etcd.io/bbolt"

	"github.com/hookonce/hookonce/kv/boltkv"
	"github.com/hookonce/hookonce/kv/runs"
)

// foldEvents writes a layer's rows, and moves each event between the lists.
func foldEvents(tx *bbolt.Tx, l *layer, size runs.Size) error {
	order := make([]*slot, len(l.slots))
	for i := range l.slots {
		order[i] = &l.slots[i]
	}
	slices.SortFunc(order, func(a, b *slot) int { return a.id.Compare(b.id) })
	events, lists := eventsTable(tx).Edit(size), listEdits{}
	var sealed []byte
	for _, s := range order {
		old, err := unsealRow(s.id[:], events.Take(s.id[:]))
		if err != nil {
			return err
		}
		latest := row(l.bytes.Bytes(s.row))
		lists.note(s, old, false)
		lists.note(s, latest, true)
		if latest != nil {
			sealed = boltkv.AppendSealed(sealed[:0], s.id[:], latest)
			events.Put(s.id[:], sealed)
		}
	}
	if err := events.Close(); err != nil {
		return err
	}
	return lists.apply(tx, size)
}

// listEdits gathers changes so that each list gets them in order. It goes by route number.
type listEdits map[uint32]*[]*editedList

type editedList struct {
	name  listName
	edits []listEdit
}

type listEdit struct {
	listItem
	put bool
}

func (all listEdits) note(s *slot, r row, put bool) {
	if r == nil {
		return
	}
	lists, route := all[s.route], r.route()
	if lists == nil {
		lists = new([]*editedList)
		all[s.route] = lists
	}
	findList(lists, listName{route: route, class: r.class()}).add(listEdit{listItem{id: s.id}, put})
	for destination, rank := range r.queued() {
		findList(lists, listName{route: route, destination: destination}).add(listEdit{listItem{rank, s.id}, put})
	}
}

func findList(lists *[]*editedList, name listName) *editedList {
	for _, list := range *lists {
		if list.name == name {
			return list
		}
	}
	list := &editedList{name: name}
	*lists = append(*lists, list)
	return list
}

func (l *editedList) add(edit listEdit) {
	if last := len(l.edits) - 1; last >= 0 && l.edits[last].listItem == edit.listItem {
		l.edits = l.edits[:last] // taken out and put back
		return
	}
	if len(l.edits) == cap(l.edits) {
		l.edits = slices.Grow(l.edits, len(l.edits)) // append would grow a long list by only a quarter
	}
	l.edits = append(l.edits, edit)
}

func (all listEdits) apply(tx *bbolt.Tx, size runs.Size) error {
	for _, lists := range all {
		for _, list := range *lists {
			if err := list.apply(tx, size); err != nil {
				return err
			}
		}
	}
	return nil
}

func (l *editedList) apply(tx *bbolt.Tx, size runs.Size) error {
	bucket, err := tx.Bucket(listsBucket).CreateBucketIfNotExists(l.name.key())
	if err != nil {
		return err
	}
	slices.SortFunc(l.edits, func(a, b listEdit) int { return a.compare(b.listItem) })
	editor := runs.Table{Bucket: bucket}.Edit(size)
	var key []byte
	for _, edit := range l.edits {
		key = edit.appendKey(key[:0])
		if editor.Take(key); edit.put {
			editor.Put(key, nil)
		}
	}
	return editor.Close()
}
