package main

// The saved index may lag behind the record by any number of writes. What keeps that safe is the
// record's bucket of unsaved IDs: a write adds to it in its own transaction, and an ID leaves it
// only after a file with that write is on the disk. A restart replays the IDs that are in it.

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"os"
	"path/filepath"
	"slices"
	"time"

	"go.etcd.io/bbolt"

	"github.com/highdim-go/highdim/nn"
)

// chunk bounds the IDs that one step of a replay or a save handles, and so its memory and delay.
const chunk = 10_000

// openCollection opens or creates the files in dir, and brings the index up to date.
func openCollection(ctx context.Context, dir string) (*collection, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	db, err := bbolt.Open(filepath.Join(dir, "record.db"), 0o600, &bbolt.Options{Timeout: time.Second})
	if err != nil {
		return nil, fmt.Errorf("opening %s (is another service using it?): %w", dir, err)
	}
	c := &collection{db: db, indexPath: filepath.Join(dir, "index")}
	err = db.Update(createBuckets)
	if err == nil {
		err = db.View(onRecord(func(r record) error { return c.restore(ctx, r) }))
	}
	if err != nil {
		return nil, errors.Join(err, c.close())
	}
	return c, nil
}

// restore opens the saved index and replays what it lacks. If the file is missing or damaged, or
// then has another number of rows than the record, it replays everything.
func (c *collection) restore(ctx context.Context, r record) error {
	members, total, err := r.members()
	if err != nil {
		return err
	}
	c.members = members

	index, err := nn.OpenIndex(ctx, nil, c.indexPath)
	if err == nil {
		c.index.Store(index)
		err = c.replayAll(ctx, r, r.unsaved)
		rows, _ := index.Dims()
		if err == nil && rows == total {
			return nil
		}
		err = errors.Join(errors.New("it does not match the record"), err, index.Close())
		c.index.Store(nil)
	}
	if ctx.Err() != nil { // a cancelled start says nothing against the file
		return ctx.Err()
	}
	if !errors.Is(err, fs.ErrNotExist) {
		log.Printf("rebuilding the index: %v", err)
		// Without a file, the next save writes one even if nothing has changed.
		if err := os.Remove(c.indexPath); err != nil {
			return err
		}
	}
	return c.replayAll(ctx, r, r.vectors)
}

// replayAll replays every ID that is a key of the bucket.
func (c *collection) replayAll(ctx context.Context, r record, bucket *bbolt.Bucket) error {
	for ids := range slices.Chunk(idsIn(bucket), chunk) {
		if err := c.replay(ctx, r, ids); err != nil {
			return err
		}
	}
	return nil
}

// save writes the index, if its file is out of date, while writes and searches go on. The file may
// get later changes too, which a restart then replays for nothing. Calls must not overlap.
func (c *collection) save(ctx context.Context) error {
	var change int // the newest that the file is sure to have
	var unsaved []int
	c.writing.Lock() // so that the index has every change up to this one
	err := errors.Join(c.behind, c.db.View(onRecord(func(r record) error {
		change = r.lastChange()
		return nil
	})))
	c.writing.Unlock()
	// The list may be long, so writes do not wait for it. markSaved passes over later changes.
	err = errors.Join(err, c.db.View(onRecord(func(r record) error {
		unsaved = idsIn(r.unsaved)
		return nil
	})))
	if err != nil {
		return err
	}
	index := c.index.Load()
	_, statErr := os.Stat(c.indexPath)
	upToDate := len(unsaved) == 0 && statErr == nil // a rebuilt index has no file yet
	if index == nil || upToDate {
		return nil
	}

	if err := index.SaveFile(ctx, c.indexPath); err != nil {
		return err
	}
	for ids := range slices.Chunk(unsaved, chunk) {
		err := c.db.Update(onRecord(func(r record) error { return r.markSaved(ids, change) }))
		if err != nil {
			return err
		}
	}
	return nil
}

// close releases the index and the record. It does not save.
func (c *collection) close() error {
	if index := c.index.Load(); index != nil {
		return errors.Join(index.Close(), c.db.Close())
	}
	return c.db.Close()
}
