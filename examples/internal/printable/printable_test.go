package printable

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTextStaysText(t *testing.T) {
	assert.Equal(t, "größe 面積", Line("größe 面積"))
	assert.Equal(t, "a b \uFFFD[2J\uFFFD\uFFFD", Line("a\tb\n\x1b[2J\u202e\xff"))
	assert.Equal(t, "größ…", Short("größere", 5))
	assert.Equal(t, "größe", Short("größe", 5))
	assert.Equal(t, "`' [a](b) ¦ <i> # c`", Markdown("` [a](b) | <i>\n# c"))
}
