// Package vectortest makes seeded, random types and vectors for property tests.
package vectortest

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"

	"skep/exec/vector"
	"skep/sql/decimal"
	"skep/sql/types"
)

var leafTypes = []*types.Type{
	types.Boolean, types.TinyInt, types.SmallInt, types.Int, types.BigInt, types.Float, types.Double,
	types.DecimalOf(7, 2), types.DecimalOf(18, 4), types.DecimalOf(38, 10),
	types.String, types.Binary, types.Date, types.Timestamp, types.TimestampNTZ,
}

// Type returns a type that is nested at most depth levels.
func Type(r *rand.Rand, depth int) *types.Type {
	switch pick := r.IntN(6); {
	case depth == 0 || pick > 2:
		return leafTypes[r.IntN(len(leafTypes))]
	case pick == 0:
		return types.ArrayOf(Type(r, depth-1))
	case pick == 1:
		return types.MapOf(types.Int, Type(r, depth-1))
	}
	fields := make([]types.Field, 1+r.IntN(3))
	for i := range fields {
		fields[i] = types.Field{Name: fmt.Sprint("f", i), Type: Type(r, depth-1)}
	}
	return types.StructOf(fields...)
}

// Vector returns n values. How often they repeat, and how many are NULL, differs between calls.
func Vector(r *rand.Rand, t *types.Type, n int) *vector.Vector {
	g := generator{r: r, spread: []int64{2, 100, 1 << 40}[r.IntN(3)], nulls: []float64{0, 0, 0.1, 0.9, 1}[r.IntN(5)]}
	v := vector.New(t)
	for range n {
		v.AppendValue(g.value(t))
	}
	return v
}

type generator struct {
	r      *rand.Rand
	spread int64
	nulls  float64
}

func (g generator) value(t *types.Type) types.Value {
	if g.r.Float64() < g.nulls {
		return types.Null
	}
	x := g.r.Int64N(2*g.spread) - g.spread
	var elems []types.Value
	switch t.Kind {
	case types.KindBoolean:
		return types.BoolValue(x > 0)
	case types.KindFloat, types.KindDouble:
		return types.FloatValue([]float64{float64(x) / 4, float64(x), math.NaN(), math.Copysign(0, -1), math.Inf(1)}[g.r.IntN(5)])
	case types.KindDecimal:
		if t.Precision > 18 {
			return types.DecimalValue(decimal.Product(x, x*int64(g.r.IntN(3)-1)))
		}
		return types.IntValue(x % int64(decimal.Pow10(t.Precision).Lo))
	case types.KindString, types.KindBinary:
		return types.StringValue(strings.Repeat(fmt.Sprint(x, "\x00é")[g.r.IntN(2):], g.r.IntN(4)))
	case types.KindStruct:
		for _, f := range t.Fields {
			elems = append(elems, g.value(f.Type))
		}
	case types.KindArray, types.KindMap:
		for i := range g.r.IntN(4) {
			if t.Kind == types.KindMap {
				elems = append(elems, types.IntValue(int64(i)))
			}
			elems = append(elems, g.value(t.Elem))
		}
	default:
		return types.IntValue(x)
	}
	return types.ListValue(elems...)
}

// Rows returns a random, ascending part of the rows below n, with at least one.
func Rows(r *rand.Rand, n int) []int32 {
	density, rows := []float64{0.01, 0.5, 1}[r.IntN(3)], []int32{}
	for row := range int32(n) {
		if r.Float64() < density {
			rows = append(rows, row)
		}
	}
	if len(rows) == 0 {
		rows = append(rows, r.Int32N(int32(n)))
	}
	return rows
}
