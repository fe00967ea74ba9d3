package kernel

// TranslateASCII sets dst[k] to table[text[k]] up to the first byte that is not ASCII, and
// returns how many it set. dst is at least as long as text.
func TranslateASCII(dst []byte, text string, table *[128]byte) int {
	dst = dst[:len(text)]

	// In other scripts the runs of ASCII are a space or two, too short to pay for the call.
	const shortRun = 4
	k := 0
	if len(text) > shortRun && (text[1]|text[2]|text[3])&0x80 == 0 {
		k = translateVectors(dst, text, table)
	}
	for ; k < len(text) && text[k] < 0x80; k++ {
		dst[k] = table[text[k]]
	}
	return k
}

// translateVectorsGo does none of the work: vector code takes only whole vectors, and
// TranslateASCII's own loop does the rest.
func translateVectorsGo([]byte, string, *[128]byte) int { return 0 }
