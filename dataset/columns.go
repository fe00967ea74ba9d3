package dataset

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/highdim-go/highdim/internal/errs"
)

// place names a cell of the text in a message.
func (l *layout) place(line, j int) string {
	if l.names == nil || l.names[j] == "" {
		return fmt.Sprintf("line %d, column %d", line, j+1)
	}
	return fmt.Sprintf("line %d, column %d (%s)", line, j+1, quote(l.names[j]))
}

// name returns the name of column j, which is its position if it has no other.
func (l *layout) name(j int) string {
	if l.names == nil || l.names[j] == "" {
		return strconv.Itoa(j + 1)
	}
	return l.names[j]
}

// nameKey is a column's name, or that name in small letters.
type nameKey struct {
	name   string
	folded bool
}

const severalColumns = -1

func indexNames(names []string) map[nameKey]int {
	index := make(map[nameKey]int, 2*len(names))
	for j, name := range names {
		for _, key := range []nameKey{{name, false}, {strings.ToLower(name), true}} {
			if _, taken := index[key]; taken {
				index[key] = severalColumns
			} else if name != "" {
				index[key] = j
			}
		}
	}
	return index
}

// find returns the column with the given name, or at the given position.
func (l *layout) find(name string) (int, error) {
	if l.index == nil {
		l.index = indexNames(l.names)
	}
	want := cellText(trim([]byte(name)))
	bare := strings.TrimPrefix(want, "# ") // a header that starts with "# of rooms" is read as NumPy's
	for _, key := range []nameKey{{want, false}, {strings.ToLower(want), true}, {bare, false}} {
		if j, ok := l.index[key]; j == severalColumns {
			return 0, errs.Inputf("several columns are named %s (give a position instead)", quote(name))
		} else if ok {
			return j, nil
		}
	}
	if j, err := strconv.Atoi(want); err == nil && j != 0 && -l.filled <= j && j <= l.filled {
		if j < 0 {
			return l.filled + j, nil
		}
		return j - 1, nil
	}
	if l.names == nil {
		return 0, errs.Inputf("no column is named %s: there is no header, so the columns are 1 to %d", quote(name), l.filled)
	}
	return 0, errs.Inputf("no column is named %s: the %d columns start with %.200q", quote(name), l.filled, l.names[:min(l.filled, 20)])
}

// choose returns the columns with the given names, or all if there is no name.
func (l *layout) choose(names []string) ([]int, error) {
	var columns []int
	taken := make([]bool, l.width)
	for _, name := range names {
		j, err := l.find(name)
		if err != nil {
			return nil, err
		}
		if taken[j] {
			return nil, errs.Inputf("column %s is chosen twice", quote(name))
		}
		columns, taken[j] = append(columns, j), true
	}
	for j := l.rowNames; names == nil && j < l.filled; j++ {
		columns = append(columns, j)
	}
	return columns, nil
}
