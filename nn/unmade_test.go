package nn_test

import (
	"context"
	"iter"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/stretchr/testify/assert"
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim"
	"github.com/highdim-go/highdim/nn"
)

// usualArguments returns arguments for a method that leave only its receiver to complain of.
func usualArguments(t *testing.T, method reflect.Type) []reflect.Value {
	usual := map[reflect.Type]any{
		reflect.TypeFor[context.Context](): t.Context(),
		reflect.TypeFor[mat.Matrix]():      vec(1),
		reflect.TypeFor[mat.Vector]():      vec(1),
		reflect.TypeFor[int]():             1,
		reflect.TypeFor[string]():          filepath.Join(t.TempDir(), "missing", "index"),
	}
	var args []reflect.Value
	for typ := range method.Ins() {
		arg := reflect.Zero(typ)
		if v, ok := usual[typ]; ok {
			arg = reflect.ValueOf(v)
		}
		args = append(args, arg)
	}
	if method.IsVariadic() {
		return args[:len(args)-1]
	}
	return args
}

func TestEveryMethodRefusesANilOrZeroReceiver(t *testing.T) {
	for _, receiver := range []any{
		(*nn.Index)(nil), new(nn.Index),
		(*nn.KeywordIndex)(nil), new(nn.KeywordIndex),
		(*nn.Classifier[int])(nil), new(nn.Classifier[int]),
	} {
		for method, f := range reflect.ValueOf(receiver).Methods() {
			results := f.Call(usualArguments(t, f.Type()))
			last := results[len(results)-1]
			var err error
			if join, ok := last.Interface().(iter.Seq2[nn.Pair, error]); ok {
				for _, joinErr := range join {
					err = joinErr
				}
			} else if last.Type() == reflect.TypeFor[error]() {
				err, _ = last.Interface().(error)
			} else {
				assert.Zero(t, last.Interface(), "%T.%s", receiver, method.Name)
				continue
			}
			assert.ErrorIs(t, err, highdim.ErrInput, "%T.%s", receiver, method.Name)
			assert.ErrorContains(t, err, "was not made by", "%T.%s", receiver, method.Name)
		}
	}
}
