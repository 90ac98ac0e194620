package groups

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"pgweir/internal/sql/value"
	"pgweir/internal/sql/value/valuetest"
)

func TestKeysAreEqualJustWhenValuesAre(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 20_000 {
		fields := []value.Field{{Type: valuetest.Type(random, 2)}}
		typ := fields[0].Type
		a, b := valuetest.Value(random, typ), valuetest.Value(random, typ)
		check := func(codec Codec, compare func(value.Type, value.Value, value.Value) int) {
			key := codec.Append(nil, []value.Value{a})
			if bytes.Equal(key, codec.Append(nil, []value.Value{b})) != (compare(typ, a, b) == 0) {
				t.Fatalf("the keys of %s and %s disagree with their order", value.Describe(typ, a), value.Describe(typ, b))
			}
			var back [1]value.Value
			if codec.Decode(key, back[:]) != len(key) || codec.Decode(key, nil) != len(key) || compare(typ, a, back[0]) != 0 {
				t.Fatalf("%s came back as %s", value.Describe(typ, a), value.Describe(typ, back[0]))
			}
		}
		check(NewCodec(fields), value.Compare)
		check(NewExactCodec(fields), value.CompareExact)
	}
}
