package main

import (
	"bufio"
	"cmp"
	"errors"
	"os"
	"slices"
)

// spool keeps lines in a temporary file, since the report lists them by group and most of a
// large file may be duplicates. The second pass also reads back lines that it had no room for.
type spool struct {
	file    *os.File
	writer  *bufio.Writer
	entries []spoolEntry // in order of row
	size    int64        // of the file, with what the writer holds
}

// spoolEntry says where a row's text lies, and keeps its line number.
type spoolEntry struct {
	row, number int
	start, end  int64 // in the file
}

func newSpool() (*spool, error) {
	file, err := os.CreateTemp("", "neardup")
	if err != nil {
		return nil, err
	}
	// Where an open file can be removed, that leaves nothing behind even if a closed pipe
	// kills the program. Elsewhere close removes it.
	_ = os.Remove(file.Name())
	return &spool{file: file, writer: bufio.NewWriterSize(file, blockBytes)}, nil
}

// put adds the line of a row, which is later than any before.
func (s *spool) put(row int, l line) error {
	start := s.size
	s.size += int64(len(l.text))
	s.entries = append(s.entries, spoolEntry{row, l.number, start, s.size})
	_, err := s.writer.WriteString(l.text)
	return err
}

// get returns the line of a row that was put.
func (s *spool) get(row int) (line, error) {
	if err := s.writer.Flush(); err != nil {
		return line{}, err
	}
	at, _ := slices.BinarySearchFunc(s.entries, row, func(e spoolEntry, row int) int {
		return cmp.Compare(e.row, row)
	})
	entry := s.entries[at]
	text := make([]byte, entry.end-entry.start)
	_, err := s.file.ReadAt(text, entry.start)
	return line{entry.number, string(text)}, err
}

func (s *spool) close() error {
	return errors.Join(s.file.Close(), os.RemoveAll(s.file.Name()))
}
