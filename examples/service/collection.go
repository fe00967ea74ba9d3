package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"go.etcd.io/bbolt"

	"github.com/highdim-go/highdim"
	"github.com/highdim-go/highdim/dataset"
	"github.com/highdim-go/highdim/nn"
	"github.com/highdim-go/highdim/similarity"
)

// collection is the record and the index that follows it. A write is on the disk before the index
// has it, and in the index before it is acknowledged.
type collection struct {
	db        *bbolt.DB
	indexPath string
	index     atomic.Pointer[nn.Index] // nil until the first vector fixes the width

	// writing makes the index take the writes in the record's order. No search waits for it.
	writing sync.Mutex
	behind  error // why the index lacks a write that the record has; guarded by writing

	// members has each tenant's IDs. A search goes on using a list after it has let go of the lock,
	// so a list may be appended to, but not edited. Only a holder of writing changes the map.
	membersMu sync.RWMutex
	members   map[string][]int
}

// write makes one change, in three steps:
//
//  1. edit changes the record in a transaction, and returns the IDs that it touched;
//  2. the index's rows with those IDs are made the record's;
//  3. editMembers returns the tenant's new list of IDs, given the old.
//
// If the first fails, nothing has changed. If the second does, c.behind stops all further saves, so
// that a restart replays the write.
func (c *collection) write(
	tenant string, edit func(record) ([]int, error), editMembers func([]int) []int,
) error {
	c.writing.Lock()
	defer c.writing.Unlock()
	var ids []int
	err := c.db.Update(onRecord(func(r record) (err error) {
		ids, err = edit(r)
		return err
	}))
	if err != nil {
		return err
	}
	// The write is durable, so a client that has gone must not cancel the rest.
	err = c.db.View(onRecord(func(r record) error { return c.replay(context.Background(), r, ids) }))
	c.behind = errors.Join(c.behind, err)
	members := editMembers(c.members[tenant]) // it may copy a long list, so searches go on
	c.membersMu.Lock()
	defer c.membersMu.Unlock()
	c.members[tenant] = members
	if len(members) == 0 {
		delete(c.members, tenant)
	}
	return err
}

// upsert stores items, all or none. If a key repeats, its last item counts.
func (c *collection) upsert(tenant string, items []item) error {
	var added []int // the IDs of the keys that are new
	edit := func(r record) (ids []int, err error) {
		// All tenants share the index, and so its width. Without one, the first vector decides.
		width := len(items[0].Vector)
		if index := c.index.Load(); index != nil {
			_, width = index.Dims()
		}
		for _, it := range items {
			if len(it.Vector) != width {
				return nil, badInput(fmt.Errorf("%q has %d numbers, not %d", it.Key, len(it.Vector), width))
			}
			id, isNew, err := r.put(tenant, it)
			if err != nil {
				return nil, err
			}
			ids = append(ids, id)
			if isNew {
				added = append(added, id)
			}
		}
		slices.Sort(ids)
		return slices.Compact(ids), nil // the index refuses an ID that is given twice
	}
	return c.write(tenant, edit, func(members []int) []int { return append(members, added...) })
}

// delete removes those of the keys that the tenant has, and returns their number.
func (c *collection) delete(tenant string, keys []string) (int, error) {
	gone := map[int]bool{}
	edit := func(r record) (ids []int, err error) {
		for _, key := range keys {
			id, found, err := r.remove(tenant, key)
			if err != nil {
				return nil, err
			}
			if found {
				ids = append(ids, id)
				gone[id] = true
			}
		}
		return ids, nil
	}
	err := c.write(tenant, edit, func(members []int) []int {
		if len(gone) == 0 {
			return members
		}
		return slices.DeleteFunc(slices.Clone(members), func(id int) bool { return gone[id] })
	})
	return len(gone), err
}

// replay makes the index's rows with the given IDs those of the record. Doing so twice is harmless.
func (c *collection) replay(ctx context.Context, r record, ids []int) error {
	var present []int    // the IDs that the record has; the others have been deleted
	var values []float32 // their vectors, one after another
	for _, id := range ids {
		vector, err := r.vector(id)
		if err != nil {
			return err
		}
		if len(vector) > 0 {
			present = append(present, id)
			values = append(values, vector...)
		} else if err := c.removeRow(ctx, id); err != nil {
			return err
		}
	}
	if len(present) == 0 {
		return nil
	}
	width := len(values) / len(present)
	if c.index.Load() == nil { // the first vector makes the index
		noRows, _ := dataset.Float32(0, width, nil) // any width suits no values
		index, err := nn.NewIndex(ctx, similarity.Cosine{}, noRows, nn.WithPartitions())
		if err != nil {
			return err
		}
		c.index.Store(index)
	}
	rows, err := dataset.Float32(len(present), width, values)
	if err != nil {
		return err
	}
	return c.index.Load().Upsert(ctx, present, rows)
}

// removeRow removes a row from the index if it is there. It is not if a saved index has the
// deletion already, or is older than the item.
func (c *collection) removeRow(ctx context.Context, id int) error {
	index := c.index.Load()
	if index == nil {
		return nil
	}
	if err := index.Remove(ctx, id); !errors.Is(err, highdim.ErrUnknownID) {
		return err
	}
	return nil
}

// search returns a tenant's k items that are most similar to a vector.
func (c *collection) search(
	ctx context.Context, tenant string, vector []component, k int, recall float64,
) ([]hit, error) {
	hits := []hit{} // so that none are [] in JSON, and not null
	index := c.index.Load()
	if index == nil {
		return hits, nil
	}
	c.membersMu.RLock()
	ids := c.members[tenant] // nil for an unknown tenant, which allows no row
	c.membersMu.RUnlock()
	query := dataset.Float32Vector(plain(vector))
	found, err := index.Search(ctx, query, k, nn.WithIDs(ids), nn.WithRecall(recall))
	if err != nil {
		return nil, err
	}
	// The index knows only IDs, so the keys and payloads come from the record.
	err = c.db.View(onRecord(func(r record) error {
		for _, neighbor := range found {
			text := r.labels.Get(encodeNumber(neighbor.ID))
			if text == nil { // it has just been deleted
				continue
			}
			var l label
			if err := json.Unmarshal(text, &l); err != nil {
				return err
			}
			hits = append(hits, hit{l.Key, neighbor.Similarity, l.Payload})
		}
		return nil
	}))
	return hits, err
}
