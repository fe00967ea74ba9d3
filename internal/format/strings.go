package format

import "strings"

// PutStrings writes two sections: the strings' lengths in bytes, and then the bytes of them all.
func PutStrings(w *SectionWriter, list []string) {
	lengths := make([]int, len(list))
	for i, s := range list {
		lengths[i] = len(s)
	}
	Put(w, lengths)
	Put(w, []byte(strings.Join(list, "")))
}

// GetStrings reads what [PutStrings] wrote.
func GetStrings(r *SectionReader) []string {
	lengths := Get[int](r, AnyLength)
	text := string(Get[byte](r, AnyLength)) // a copy, so the strings outlive a mapping
	var list []string
	for _, n := range lengths {
		if !r.Require(n >= 0 && n <= len(text), "a list of names") {
			return nil
		}
		list = append(list, text[:n])
		text = text[n:]
	}
	return list
}
