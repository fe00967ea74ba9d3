package highdim_test

// Nil and zero values give errors, never panics. These tests call every public function and
// method by reflection, with each argument in turn replaced by every such value of its type.

import (
	"bytes"
	"context"
	"fmt"
	"go/ast"
	"io"
	"os"
	"path"
	"path/filepath"
	"reflect"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/james-bowman/sparse"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/similarity"
	"github.com/highdim-go/highdim/sketch"
)

// foreignTypes are the types of other modules that users pass to ours.
var foreignTypes = []any{
	mat.Dense{}, mat.VecDense{}, mat.SymDense{}, mat.TriDense{}, mat.DiagDense{}, mat.BandDense{},
	mat.SymBandDense{}, mat.TriBandDense{}, mat.Tridiag{}, mat.Transpose{}, mat.TransposeVec{},
	mat.TransposeTri{}, mat.TransposeBand{}, mat.Cholesky{}, mat.BandCholesky{}, mat.LU{}, mat.QR{},
	mat.EigenSym{}, sparse.CSR{}, sparse.CSC{}, sparse.COO{}, sparse.DOK{}, sparse.DIA{},
	sparse.Vector{}, sparse.Binary{}, sparse.BinaryVec{}, sparse.Cholesky{}, bytes.Buffer{},
}

// panicByConvention are the methods of mat.Matrix and mat.Vector that take a position.
var panicByConvention = []string{"At", "AtVec", "RowView"}

const argumentRows = 30

// caller makes arguments, and calls with them.
type caller struct {
	t     *testing.T
	empty []reflect.Value // the zero value of each type, a pointer to it, and a nil pointer
	made  []reflect.Value // one working value of each public type that a function returned

	panics int // so far; a function is not varied further after its first
}

func newCaller(t *testing.T) *caller {
	c := &caller{t: t, empty: []reflect.Value{reflect.ValueOf((*os.File)(nil))}}
	for _, zero := range slices.Concat(publicTypes, foreignTypes) {
		typ := reflect.TypeOf(zero)
		c.empty = append(c.empty, reflect.Zero(typ), reflect.New(typ))
		c.empty = append(c.empty, reflect.Zero(reflect.PointerTo(typ)))
	}
	// Some functions need the results of others, so there are two rounds.
	for range 2 {
		for _, function := range publicFunctions {
			f := reflect.ValueOf(function)
			c.keep(c.call(functionName(f), f, c.usualArguments(f.Type())))
		}
	}
	return c
}

func functionName(f reflect.Value) string {
	return path.Base(runtime.FuncForPC(f.Pointer()).Name())
}

// keep notes the first result of a call if it is the first working value of one of our types.
func (c *caller) keep(results []reflect.Value) {
	if len(results) == 0 || results[0].Kind() != reflect.Pointer || results[0].IsNil() {
		return
	}
	typ := results[0].Type()
	known := slices.ContainsFunc(c.made, func(v reflect.Value) bool { return v.Type() == typ })
	if !known && strings.HasPrefix(typ.Elem().PkgPath(), modulePath) {
		c.made = append(c.made, results[0])
	}
}

// usual returns a value of a type that most calls accept.
func (c *caller) usual(typ reflect.Type) reflect.Value {
	x := sample(argumentRows, 4)
	groups := make([]int, argumentRows)
	for i := range groups {
		groups[i] = i % 3
	}
	plain := map[reflect.Type]any{
		reflect.TypeFor[context.Context]():   c.t.Context(),
		reflect.TypeFor[mat.Matrix]():        x,
		reflect.TypeFor[mat.Vector]():        x.RowView(0),
		reflect.TypeFor[io.Reader]():         strings.NewReader("1,2,3\n4,5,6\n"),
		reflect.TypeFor[io.Writer]():         io.Discard,
		reflect.TypeFor[similarity.Metric](): similarity.Cosine{},
		reflect.TypeFor[sketch.Sketcher]():   sketch.DCT{Rows: 20},
		reflect.TypeFor[int]():               2,
		reflect.TypeFor[float64]():           0.5,
		reflect.TypeFor[[]int]():             groups,
		reflect.TypeFor[[]float32]():         make([]float32, 4),
		reflect.TypeFor[[]float64]():         counting(x, 7),
		reflect.TypeFor[[]string]():          []string{"one text", "another text"},
	}
	if v, ok := plain[typ]; ok {
		return reflect.ValueOf(v)
	}
	if typ == reflect.TypeFor[string]() { // it may be a path to write to
		return reflect.ValueOf(filepath.Join(c.t.TempDir(), "file"))
	}
	for _, v := range c.made {
		if v.Type().AssignableTo(typ) {
			return v
		}
	}
	return reflect.Zero(typ)
}

// usualArguments returns arguments for a function, with none for a variadic parameter.
func (c *caller) usualArguments(f reflect.Type) (args []reflect.Value) {
	for typ := range f.Ins() {
		args = append(args, c.usual(typ))
	}
	if f.IsVariadic() {
		args = args[:len(args)-1]
	}
	return args
}

// emptyValues returns the nil and zero values that a parameter of this type can be given.
func (c *caller) emptyValues(typ reflect.Type) []reflect.Value {
	if typ == reflect.TypeFor[context.Context]() {
		return nil // never nil, by Go's convention
	}
	values := []reflect.Value{reflect.Zero(typ)}
	for _, v := range c.empty {
		if v.Type() != typ && v.Type().AssignableTo(typ) {
			values = append(values, v)
		}
	}
	// Options made from nothing, such as a nil filter.
	for _, f := range publicFunctions {
		option := reflect.ValueOf(f)
		if option.Type().NumOut() == 1 && option.Type().Out(0) == typ && typ.Name() == "Option" {
			var args []reflect.Value
			for in := range option.Type().Ins() {
				args = append(args, reflect.Zero(in))
			}
			if option.Type().IsVariadic() {
				args = args[:len(args)-1]
			}
			values = append(values, option.Call(args)[0])
		}
	}
	return values
}

// call calls f and runs any iterator that it returns. A panic fails the test.
func (c *caller) call(name string, f reflect.Value, args []reflect.Value) []reflect.Value {
	defer func() {
		if cause := recover(); cause != nil {
			c.t.Errorf("%s panics: %v", name, cause)
			c.panics++
		}
	}()
	results := f.Call(args)
	for _, r := range results {
		if r.Kind() == reflect.Func && r.Type().CanSeq2() {
			for range r.Seq2() {
				continue
			}
		}
	}
	return results
}

// vary calls f with usual arguments, and with each empty value in each place, until it panics.
func (c *caller) vary(name string, f reflect.Value) {
	before := c.panics
	c.call(name, f, c.usualArguments(f.Type()))
	for i := range f.Type().NumIn() {
		typ := f.Type().In(i)
		if f.Type().IsVariadic() && i == f.Type().NumIn()-1 {
			typ = typ.Elem()
		}
		for _, empty := range c.emptyValues(typ) {
			if c.panics > before {
				return
			}
			args := c.usualArguments(f.Type())
			if i == len(args) {
				args = append(args, empty)
			}
			args[i] = empty
			what := "a zero"
			if empty.Kind() == reflect.Pointer && empty.IsNil() {
				what = "a nil"
			}
			c.call(fmt.Sprintf("%s with %s %v as argument %d", name, what, empty.Type(), i), f, args)
		}
	}
}

// varyMethods is vary for each method of a value. Close comes last.
func (c *caller) varyMethods(what string, receiver reflect.Value) {
	for method, f := range receiver.Methods() {
		name := fmt.Sprintf("%s of %s %v", method.Name, what, receiver.Type())
		if method.Name == "Close" {
			defer c.vary(name, f)
		} else if !slices.Contains(panicByConvention, method.Name) {
			c.vary(name, f)
		}
	}
}

func TestNilAndZeroArgumentsDoNotPanic(t *testing.T) {
	c := newCaller(t)
	require.Greater(t, len(c.made), 10, "the usual arguments no longer make working values")
	for _, function := range publicFunctions {
		f := reflect.ValueOf(function)
		c.vary(functionName(f), f)
	}
	for _, receiver := range c.made {
		c.varyMethods("a working", receiver)
	}
}

func TestMethodsOfZeroValuesDoNotPanic(t *testing.T) {
	c := newCaller(t)
	for _, zero := range publicTypes {
		c.varyMethods("a zero", reflect.New(reflect.TypeOf(zero)))
	}
}

// A constructor that fails returns nil, on which a caller may still have deferred Close. A type
// with methods on its value is left out, as Go itself panics on calling those through nil.
func TestMethodsOfNilPointersDoNotPanic(t *testing.T) {
	c := newCaller(t)
	for _, zero := range publicTypes {
		if typ := reflect.TypeOf(zero); typ.NumMethod() == 0 {
			c.varyMethods("a nil", reflect.Zero(reflect.PointerTo(typ)))
		}
	}
}

func TestTheListsOfPublicNamesAreComplete(t *testing.T) {
	lists := string(must(os.ReadFile("names_test.go")))
	for _, pkg := range publicPackages {
		for _, file := range sourceFiles(t, pkg) {
			for _, name := range exportedNames(file) {
				listed := regexp.MustCompile(`\b` + pkg + `\.` + name + `\b`).MatchString(lists)
				assert.True(t, listed, "add %s.%s to names_test.go", pkg, name)
			}
		}
	}
}

// exportedNames returns a file's exported functions, and its types that are not interfaces.
func exportedNames(file *ast.File) (names []string) {
	for node := range ast.Preorder(file) {
		switch n := node.(type) {
		case *ast.FuncDecl:
			if n.Recv == nil && n.Name.IsExported() {
				names = append(names, n.Name.Name)
			}
		case *ast.TypeSpec:
			if _, isInterface := n.Type.(*ast.InterfaceType); !isInterface && n.Name.IsExported() {
				names = append(names, n.Name.Name)
			}
		}
	}
	return names
}
