package main

import (
	"encoding/binary"
	"encoding/json"
	"errors"

	"go.etcd.io/bbolt"
)

// record is the database's buckets within one transaction. An item keeps its ID until it is
// deleted, and no ID is used twice.
type record struct {
	tenants *bbolt.Bucket // a bucket for each tenant: key → ID
	vectors *bbolt.Bucket // ID → little-endian float32 values
	labels  *bbolt.Bucket // ID → label, as JSON
	unsaved *bbolt.Bucket // ID → the number of its last change, until a saved index has that
}

// bucketNames are in the order of record's fields.
var bucketNames = [...]string{"tenants", "vectors", "labels", "unsaved"}

// label is what a hit shows of an item.
type label struct {
	Key     string
	Payload json.RawMessage `json:",omitempty"`
}

// createBuckets prepares a new database, and leaves an old one as it is.
func createBuckets(tx *bbolt.Tx) error {
	for _, name := range bucketNames {
		if _, err := tx.CreateBucketIfNotExists([]byte(name)); err != nil {
			return err
		}
	}
	return nil
}

// onRecord turns a function of the record into one that bbolt runs in a transaction.
func onRecord(use func(record) error) func(*bbolt.Tx) error {
	return func(tx *bbolt.Tx) error {
		bucket := func(i int) *bbolt.Bucket { return tx.Bucket([]byte(bucketNames[i])) }
		return use(record{bucket(0), bucket(1), bucket(2), bucket(3)})
	}
}

// encodeNumber writes a number big-endian, so that bbolt keeps such keys in order.
func encodeNumber(n int) []byte { return binary.BigEndian.AppendUint64(nil, uint64(n)) }

func decodeNumber(b []byte) int { return int(binary.BigEndian.Uint64(b)) }

// put stores an item, and returns its ID and whether that is new.
func (r record) put(tenant string, it item) (id int, isNew bool, err error) {
	keys, err := r.tenants.CreateBucketIfNotExists([]byte(tenant))
	if err != nil {
		return 0, false, err
	}
	known := keys.Get([]byte(it.Key))
	if known == nil {
		next, err := r.vectors.NextSequence()
		if err != nil {
			return 0, false, err
		}
		id = int(next)
	} else {
		id = decodeNumber(known)
	}
	vector, vectorErr := binary.Append(nil, binary.LittleEndian, plain(it.Vector))
	text, labelErr := json.Marshal(label{it.Key, it.Payload})
	r.vectors.FillPercent = 1 // new IDs come last, so pages need no spare room
	// Any error rolls the whole transaction back, so the steps need not stop at the first.
	return id, known == nil, errors.Join(vectorErr, labelErr,
		keys.Put([]byte(it.Key), encodeNumber(id)),
		r.vectors.Put(encodeNumber(id), vector),
		r.labels.Put(encodeNumber(id), text),
		r.markUnsaved(id))
}

// remove deletes a tenant's item if there is one, and returns its ID.
func (r record) remove(tenant, key string) (id int, found bool, err error) {
	keys := r.tenants.Bucket([]byte(tenant))
	if keys == nil || keys.Get([]byte(key)) == nil {
		return 0, false, nil
	}
	id = decodeNumber(keys.Get([]byte(key)))
	return id, true, errors.Join(
		keys.Delete([]byte(key)),
		r.vectors.Delete(encodeNumber(id)),
		r.labels.Delete(encodeNumber(id)),
		r.markUnsaved(id))
}

// markUnsaved gives an ID's change the next number, and notes that no saved index has it.
func (r record) markUnsaved(id int) error {
	change, err := r.unsaved.NextSequence()
	if err != nil {
		return err
	}
	return r.unsaved.Put(encodeNumber(id), encodeNumber(int(change)))
}

// lastChange returns the number of the newest change.
func (r record) lastChange() int { return int(r.unsaved.Sequence()) }

// markSaved forgets those of the IDs that have not changed since a change that a saved index has.
func (r record) markSaved(ids []int, savedChange int) error {
	for _, id := range ids {
		if decodeNumber(r.unsaved.Get(encodeNumber(id))) > savedChange {
			continue
		}
		if err := r.unsaved.Delete(encodeNumber(id)); err != nil {
			return err
		}
	}
	return nil
}

// idsIn returns the keys of a bucket that is keyed by ID.
func idsIn(bucket *bbolt.Bucket) []int {
	var ids []int
	cursor := bucket.Cursor()
	for id, _ := cursor.First(); id != nil; id, _ = cursor.Next() {
		ids = append(ids, decodeNumber(id))
	}
	return ids
}

// members returns each tenant's IDs, and their number in all.
func (r record) members() (lists map[string][]int, total int, err error) {
	lists = map[string][]int{}
	err = r.tenants.ForEachBucket(func(tenant []byte) error {
		var ids []int
		err := r.tenants.Bucket(tenant).ForEach(func(_, id []byte) error {
			ids = append(ids, decodeNumber(id))
			return nil
		})
		lists[string(tenant)] = ids
		total += len(ids)
		return err
	})
	return lists, total, err
}

// vector returns an item's vector, which is empty if the item has been deleted.
func (r record) vector(id int) ([]float32, error) {
	stored := r.vectors.Get(encodeNumber(id))
	vector := make([]float32, len(stored)/4) // a copy, as stored ends with the transaction
	_, err := binary.Decode(stored, binary.LittleEndian, vector)
	return vector, err
}

// plain returns a vector as the float32 values that the library and package binary take.
func plain(vector []component) []float32 {
	values := make([]float32, len(vector))
	for i, v := range vector {
		values[i] = float32(v)
	}
	return values
}
