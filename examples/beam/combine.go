package main

import (
	"bytes"
	"context"
	"encoding/gob"
	"fmt"
	"reflect"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/highdim-go/highdim/sketch"
)

func init() {
	beam.RegisterCoder(reflect.TypeFor[summary](), encodeSummary, decodeSummary)
	beam.RegisterDoFn(&fitFn{})
}

// summary is all that travels between machines in the first pass: about 4·d² bytes
// for d columns, however many rows it stands for.
type summary struct {
	Names []string // of the columns; nil before the first block
	Rows  *sketch.Accumulator

	// Read is false if no block arrived, not even an empty one, which means that the
	// first pass failed. Prism may still run later stages, and an error from those
	// would hide the cause.
	Read bool
}

// encodeSummary relies on gob calling the accumulator's MarshalBinary.
func encodeSummary(s summary) ([]byte, error) {
	var buf bytes.Buffer
	err := gob.NewEncoder(&buf).Encode(s)
	return buf.Bytes(), err
}

func decodeSummary(data []byte) (s summary, err error) {
	err = gob.NewDecoder(bytes.NewReader(data)).Decode(&s)
	return s, err
}

// adopt takes on the names of more rows. The accumulator compares only widths, and
// would mix up shards whose columns are in different orders.
func (s *summary) adopt(names []string) error {
	if s.Names == nil {
		s.Names = names
	}
	if names != nil && !slices.Equal(s.Names, names) {
		return fmt.Errorf("the shards have different columns: %q and %q", s.Names, names)
	}
	return nil
}

// fitFn is a CombineFn from blocks to the summary of all their rows.
type fitFn struct{}

// CreateAccumulator returns the summary of no rows.
func (*fitFn) CreateAccumulator() summary { return summary{Rows: new(sketch.Accumulator)} }

// AddInput adds the rows of a block to a summary.
func (*fitFn) AddInput(ctx context.Context, s summary, b block) (summary, error) {
	s.Read = true
	if len(b.Y) == 0 {
		return s, nil
	}
	err := s.adopt(b.Names)
	if err == nil {
		err = s.Rows.Add(ctx, b.matrix(), b.Y)
	}
	if err != nil {
		return s, fmt.Errorf("%q, in the block from line %d: %w", b.File, b.Lines[0], err)
	}
	return s, nil
}

// MergeAccumulators returns the summary of the rows of both. The runner chooses their order.
func (*fitFn) MergeAccumulators(ctx context.Context, s, other summary) (summary, error) {
	if err := s.adopt(other.Names); err != nil {
		return s, err
	}
	s.Read = s.Read || other.Read
	return s, s.Rows.Merge(ctx, other.Rows)
}
