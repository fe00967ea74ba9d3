package leverage

import (
	"context"
	"io"
	"maps"
	"slices"

	"github.com/highdim-go/highdim/dataset"
	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/format"
	"github.com/highdim-go/highdim/internal/lstsq/model"
)

// modelMagic starts a saved model, and ends with its format version. docs/formats.md describes it.
const modelMagic = "highdim model 1\n"

// Save writes the model with the schema of the table that it was fitted to, which has its columns
// and their levels. Pass the zero Schema if there was no table. The format is versioned,
// checksummed and the same on every platform.
//
// The file holds O(d²) values and none of the rows. From fewer rows than columns it holds the
// rows.
func (m *Model) Save(ctx context.Context, w io.Writer, schema dataset.Schema) error {
	if err := m.checkMade(); err != nil {
		return err
	}
	if !describes(schema, m.core) {
		return errs.Inputf("the schema makes %d columns but the fit has %d",
			columnsOf(schema), m.core.Coef.Cols)
	}
	out := format.NewSectionWriter(ctx, w, modelMagic)
	m.core.Save(out)
	format.PutFixed(out, int64(schema.Width))
	format.PutStrings(out, []string{schema.Target, schema.Weights, schema.Groups})
	format.PutStrings(out, schema.Columns)
	// Sorted, so that one model always gives the same bytes.
	categorical := slices.Sorted(maps.Keys(schema.Levels))
	format.PutStrings(out, categorical)
	for _, name := range categorical {
		format.PutStrings(out, schema.Levels[name])
	}
	return out.Close()
}

// describes reports whether a schema reads rows of the fit's width, or is that of no table.
func describes(schema dataset.Schema, fit *model.Model) bool {
	return len(schema.Columns) == 0 || columnsOf(schema) == fit.Coef.Cols
}

// columnsOf returns the width of the matrix that a schema reads.
func columnsOf(schema dataset.Schema) int {
	cols := 0
	for _, name := range schema.Columns {
		if levels, categorical := schema.Levels[name]; categorical {
			cols += max(0, len(levels)-1) // the reference has no column
		} else {
			cols++
		}
	}
	return cols
}

// LoadModel reads what [Model.Save] wrote, and no byte more. The model gives the answers that the
// saved one gave, and dataset.WithSchema reads new data for it. A truncated or altered file gives
// an error wrapping highdim.ErrDamaged.
func LoadModel(ctx context.Context, r io.Reader) (*Model, dataset.Schema, error) {
	start, err := format.NewReader(ctx, r, "model of format version 1")
	if err == nil {
		err = start.Expect(modelMagic)
	}
	if err != nil {
		return nil, dataset.Schema{}, err
	}
	in := format.ReadSections(ctx, r, "model", len(modelMagic))
	core, err := model.Open(ctx, in)
	if err != nil {
		return nil, dataset.Schema{}, err
	}
	schema := readSchema(in)
	in.Require(describes(schema, core), "its schema")
	if err := in.Close(); err != nil {
		return nil, dataset.Schema{}, err
	}
	m, err := newModel(ctx, core)
	return m, schema, err
}

// readSchema leaves any error in the reader.
func readSchema(in *format.SectionReader) dataset.Schema {
	schema := dataset.Schema{Width: int(format.GetFixed[int64](in))}
	roles := format.GetStrings(in)
	if !in.Require(len(roles) == 3, "its schema") {
		return schema
	}
	schema.Target, schema.Weights, schema.Groups = roles[0], roles[1], roles[2]
	schema.Columns = format.GetStrings(in)
	for _, name := range format.GetStrings(in) {
		if schema.Levels == nil {
			schema.Levels = map[string][]string{}
		}
		schema.Levels[name] = format.GetStrings(in)
	}
	return schema
}
