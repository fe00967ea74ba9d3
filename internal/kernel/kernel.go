// Package kernel holds the vector code. Each routine has an exported wrapper
// that checks bounds, a portable version named xGo, and assembly that is chosen
// at run time. The amd64 assembly and all the dispatch code are written by the
// avo program in gen; the arm64 assembly is written by hand, as avo has no Arm
// back end. The purego build tag leaves all assembly out.
//
// The assembly checks no bounds. So a wrapper cuts each slice to the length that the
// routine will touch, or indexes its last element, and a short one panics there. Indices that a
// routine reads from a list are the caller's to check, as its comment says.
//
// As a rule, the routine x of family f is in three places: its wrapper and xGo in f.go, its amd64
// versions in gen/f.go, and xNEON, if there is one, in f_arm64.s. The assembly takes only built-in
// types, so the signatures of xGo have arrays and bare numbers where the wrappers have named types.
// Where arm64 has no whole routine, xGo may call an inner one that it does have.
//
// Strides count elements, unless a comment says bytes. In the portable code, float64(a*b) keeps the
// compiler from fusing a product with the addition that follows it.
package kernel

//go:generate go run -C gen . ..

import "iter"

// level is an instruction set; a routine that lacks it uses the next one down.
type level int

const (
	portable level = iota
	neon
	neonDot    // and the byte dot products
	avx2       // with FMA and POPCNT
	avx512     // F, DQ, BW and VL
	avx512VNNI // and VNNI
)

var levelNames = [...]string{"portable", "neon", "neondot", "avx2", "avx512", "avx512vnni"}

// supported lists the levels of this processor, best last.
var supported = detect()

// active is the level that the dispatch code compares with.
var active = supported[len(supported)-1]

// Paths makes each instruction set of this processor the active one in turn and
// yields its name. It is for tests, which must not run in parallel meanwhile.
func Paths() iter.Seq[string] {
	return func(yield func(string) bool) {
		defer func(was level) { active = was }(active)
		for _, l := range supported {
			active = l
			if !yield(levelNames[l]) {
				return
			}
		}
	}
}
