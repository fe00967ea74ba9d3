package index

// A file of version 2 holds a snapshot as it is, structures included, so nothing is built when it
// is read. Load and Open share one reader of it: Load gives that sections from the heap, and Open
// sections that lie in a mapping. A file of version 1 holds only rows.

import (
	"bytes"
	"context"
	"errors"
	"io"
	"runtime"

	"github.com/highdim-go/highdim/internal/diskfile"
	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/format"
	"github.com/highdim-go/highdim/internal/format/version1"
	"github.com/highdim-go/highdim/internal/metric"
	"github.com/highdim-go/highdim/internal/parallel"
	"github.com/highdim-go/highdim/internal/scan"
	"github.com/highdim-go/highdim/internal/search"
	"github.com/highdim-go/highdim/internal/store"
)

// magic starts a file of format version 2, which docs/formats.md describes. Its sections are those
// of the rows, of each segment's structure, the scheme's ID, and those of the selector.
const magic = "highdim index 2\n"

// Save writes the current snapshot. Its two steps of progress are the rows and the rest.
func (ix *Index) Save(ctx context.Context, w io.Writer) error {
	ctx, meter := parallel.Track(ctx, 2)
	return ix.Read(func(s *search.Snapshot) error {
		out := format.NewSectionWriter(ctx, w, magic)
		s.Rows.Save(out)
		meter.Add(1)
		s.SaveStructures(out)
		format.PutFixed(out, ix.scheme)
		if s.Selector != nil {
			s.Selector.Save(out)
		}
		if err := out.Close(); err != nil {
			return err
		}
		meter.Finish()
		return nil
	})
}

// SaveFile is Save in place of the file at path, atomically and durably.
func (ix *Index) SaveFile(ctx context.Context, path string) error {
	// The outer call makes Close wait for the replacement too. Save's own call notices a mapped file
	// that has been cut short, before what was read from it replaces anything.
	return ix.call(func() error {
		return diskfile.Replace(path, func(w io.Writer) error { return ix.Save(ctx, w) })
	})
}

// Opener says what a file may hold, and how to read it.
type Opener struct {
	Metric metric.Metric // may be nil unless the index was saved with a user's metric

	// Scheme is the one kind of selector that the file may have. If it is scan.Hashing, the file
	// must have it.
	Scheme *scan.Scheme

	// SkipVerification makes Open leave out checksums and the checks of the rows' values.
	SkipVerification bool
}

// Load reads what Save wrote in any format version, and no byte more.
func (o Opener) Load(ctx context.Context, r io.Reader) (*Index, error) {
	ctx, meter := parallel.Track(ctx, 1)
	ix, err := o.load(ctx, r)
	if err == nil {
		meter.Finish()
	}
	return ix, err
}

// load is Load without the report of progress. It tells the versions apart by their magic strings.
func (o Opener) load(ctx context.Context, r io.Reader) (*Index, error) {
	in, err := format.NewReader(ctx, r, "index")
	if err != nil {
		return nil, err
	}
	start := make([]byte, len(magic))
	if err := in.Bytes(start); err != nil {
		return nil, err
	}
	if bytes.HasPrefix(start, []byte(version1.Magic)) {
		// That version's reader starts from the magic string, so it needs these bytes again.
		return o.loadVersion1(ctx, io.MultiReader(bytes.NewReader(start), r))
	}
	if err := checkMagic(start); err != nil {
		return nil, err
	}
	return o.read(ctx, format.ReadSections(ctx, r, "index", len(magic)))
}

// checkMagic tells a file of a later version from one that is no index at all.
func checkMagic(start []byte) error {
	const unversioned = "highdim index "
	switch {
	case string(start) == magic:
		return nil
	case bytes.HasPrefix(start, []byte(unversioned)):
		version := bytes.TrimSpace(start[len(unversioned):])
		return errs.Damagedf("the saved index has version %q, and this library reads up to 2", version)
	}
	return errs.Damagedf("this is not a saved index")
}

// Open returns an index that lies in the file at path. A file of version 1 is loaded instead.
func (o Opener) Open(ctx context.Context, path string) (*Index, error) {
	ctx, meter := parallel.Track(ctx, 1)
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	file, err := diskfile.Map(path)
	if err != nil {
		return nil, err
	}
	var ix *Index
	inPlace := false // the index points into the mapping
	err = file.Guard(func() (err error) {
		data := file.Bytes()
		inPlace = bytes.HasPrefix(data, []byte(magic))
		if inPlace {
			sections := format.SectionsOf(ctx, data, "index", len(magic), !o.SkipVerification)
			ix, err = o.read(ctx, sections)
		} else { // version 1, or no index, for which load has the error
			ix, err = o.load(ctx, bytes.NewReader(data))
		}
		return err
	})
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	meter.Finish()
	if !inPlace { // the index has copied all that it needs
		return ix, file.Close()
	}
	ix.file = file
	// An index that is dropped without Close must not keep its mapping for ever.
	runtime.AddCleanup(ix, func(file *diskfile.Mapping) { _ = file.Close() }, file)
	return ix, nil
}

// read makes an index of the sections of a file of version 2.
func (o Opener) read(ctx context.Context, r *format.SectionReader) (*Index, error) {
	rows, err := store.Open(r)
	if err != nil {
		return nil, err
	}
	if err := o.checkMetric(rows.Kind); err != nil {
		return nil, err
	}
	if !o.SkipVerification {
		if err := rows.Verify(ctx); err != nil {
			return nil, err
		}
	}
	// The scheme decides the policy, but the file names it only after the structures. So these are
	// opened into a snapshot of their own.
	opened := newSnapshot(rows, o.Metric, nil)
	if err := opened.OpenStructures(r); err != nil {
		return nil, err
	}
	id := format.GetFixed[scan.SchemeID](r)
	if !r.Require(id <= scan.Partitioning, "its kind of index") {
		return nil, r.Err()
	}
	scheme, err := o.schemeFor(id)
	if err != nil {
		return nil, err
	}
	snap := newSnapshot(rows, o.Metric, scheme)
	snap.Structures = opened.Structures
	if scheme != nil {
		if snap.Selector, err = scheme.Open(ctx, r, &opened.View); err != nil {
			return nil, err
		}
	}
	if err := r.Close(); err != nil {
		return nil, err
	}
	return newIndex(snap, scheme), nil
}

// checkMetric refuses a metric of another kind than the saved one. A file does not say which user's
// metric it was saved with, so any passes for that.
func (o Opener) checkMetric(saved metric.Kind) error {
	if errs.IsNil(o.Metric) {
		if saved == metric.Custom {
			return errs.Inputf("the index was saved with a user's metric: pass that metric")
		}
		return nil
	}
	if given := metric.KindOf(o.Metric); given != saved {
		return errs.Inputf("the index was saved with %v, not %v", saved, given)
	}
	return nil
}

// schemeFor returns the scheme that a file names, which is nil for scan.NoScheme. Package nn opens
// plain and partitioned files and package lsh hashing ones, and each refuses the other's.
func (o Opener) schemeFor(id scan.SchemeID) (scheme *scan.Scheme, err error) {
	switch {
	case o.Scheme != nil && o.Scheme.ID == id:
		scheme = o.Scheme
	case o.Scheme != nil && o.Scheme.ID == scan.Hashing:
		err = errs.Inputf("this is not a hashing index: load it with package nn")
	case id != scan.NoScheme:
		err = errs.Inputf("this is a hashing index: load it with package lsh")
	}
	return scheme, err
}

// loadVersion1 reads the rows of a file of version 1, and builds the rest from them.
func (o Opener) loadVersion1(ctx context.Context, r io.Reader) (*Index, error) {
	file, err := version1.Read(ctx, r, SegmentBytes)
	if err != nil {
		return nil, err
	}
	if err := o.checkMetric(file.Empty.Kind); err != nil {
		return nil, err
	}
	id := scan.NoScheme
	if len(file.Settings) > 0 { // version 1 had no other selector
		id = scan.Hashing
	}
	scheme, err := o.schemeFor(id)
	if err != nil {
		return nil, err
	}
	snap := newSnapshot(file.Empty, o.Metric, scheme)
	if scheme != nil {
		snap.Selector, err = scheme.FromVersion1(file.Empty.Layout, file.Settings, file.Filled.Rows.Live)
		if err != nil {
			return nil, err
		}
	}
	// Adding the rows to the empty index builds their structures, as in New.
	if snap, err = snap.Apply(ctx, file.Filled); err != nil {
		return nil, err
	}
	return newIndex(snap, scheme), nil
}
