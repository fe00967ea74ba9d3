package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/james-bowman/sparse"

	"github.com/highdim-go/highdim/dataset"
)

// maxGroups is as many as a heat map can name.
const maxGroups = 100

// newsgroups is labelled articles as bags of words.
type newsgroups struct {
	Source string   // the folder's name, or "" for the synthetic stand-in
	Names  []string // of the groups

	counts *sparse.CSR // an article a row
	groups []int       // of each article, from 0
}

// Articles returns the number of rows.
func (n *newsgroups) Articles() int { return len(n.groups) }

// Words returns the number of columns.
func (n *newsgroups) Words() int {
	_, words := n.counts.Dims()
	return words
}

// Entries returns the number of counts that are not zero.
func (n *newsgroups) Entries() int { return n.counts.NNZ() }

// note is the line under a figure's title.
func (n *newsgroups) note() string {
	return fmt.Sprintf("%s: %s articles in %d groups",
		origin(n.Source), count(n.Articles()), len(n.Names))
}

// origin says where data came from, so that no figure passes off a stand-in as real.
func origin(source string) string {
	if source == "" {
		return "SYNTHETIC data, a seeded stand-in"
	}
	return "Data from " + source
}

// readNewsgroups reads the handout's three files from a folder. data50.csv has a line
// "article,word,count" for each count, label.csv each article's group, and groups.csv each group's
// name. All number from 1.
func readNewsgroups(ctx context.Context, dir string) (*newsgroups, error) {
	absolute, err := filepath.Abs(dir) // so that "." has a name
	if err != nil {
		return nil, err
	}
	n := &newsgroups{Source: filepath.Base(absolute)}

	// The course's site has groups.csv, which the handout calls group.csv.
	namesPath := filepath.Join(dir, "group.csv")
	if _, err := os.Stat(namesPath); errors.Is(err, fs.ErrNotExist) {
		namesPath = filepath.Join(dir, "groups.csv")
	}
	names, err := os.Open(namesPath)
	if err != nil {
		return nil, fmt.Errorf("-newsgroups needs a folder with data50.csv, label.csv "+
			"and groups.csv or group.csv: %w", err)
	}
	defer names.Close() //nolint:errcheck // only read

	err = readFile(filepath.Join(dir, "label.csv"), func(labels io.Reader) (err error) {
		n.groups, n.Names, err = dataset.ReadGroups(ctx, labels, names)
		if err != nil {
			return fmt.Errorf("read with the names in %s: %w", filepath.Base(namesPath), err)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	if len(n.Names) < 2 || len(n.Names) > maxGroups {
		return nil, fmt.Errorf("%s: it takes 2 to %d groups, not %d",
			namesPath, maxGroups, len(n.Names))
	}
	// The shape keeps a row for a last article that has no words. The file sets the columns.
	err = readFile(filepath.Join(dir, "data50.csv"), func(r io.Reader) (err error) {
		n.counts, err = dataset.ReadTriplets(r, dataset.WithShape(n.Articles(), -1))
		return err
	})
	return n, err
}

// readFile opens a file, which may be compressed, for read, and names it in any error.
func readFile(path string, read func(io.Reader) error) error {
	f, err := dataset.Open(path)
	if err != nil {
		return err
	}
	if err := errors.Join(read(f), f.Close()); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}
