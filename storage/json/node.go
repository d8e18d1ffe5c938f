package json

import (
	"strconv"
	"strings"

	"skep/sql/decimal"
	"skep/sql/types"
	"skep/sql/variant"
)

// float returns a number as the nearest float of that many bits.
func (n Node) float(bits int) float64 {
	if n.Text() == "-0" { // a whole number, which has one zero
		return 0
	}
	f, _ := strconv.ParseFloat(n.Text(), bits) // out of range is infinite, as in Java
	return f
}

// Append appends the value as compact JSON, in which numbers with a fraction have passed through a double.
func (n Node) Append(dst []byte) []byte {
	switch n.Kind() {
	case String:
		return variant.AppendQuoted(dst, n.Text())
	case Float:
		return variant.AppendFloat(dst, n.float(64), types.Double)
	case Integer:
		if x, err := strconv.ParseInt(n.Text(), 10, 64); err == nil {
			return strconv.AppendInt(dst, x, 10)
		}
	case Array, Object:
		dst = append(dst, n.Text()[0])
		first := len(dst)
		for name, member := range n.Members() {
			if len(dst) > first {
				dst = append(dst, ',')
			}
			if n.Kind() == Object {
				dst = append(variant.AppendQuoted(dst, name), ':')
			}
			dst = member.Append(dst)
		}
		return append(dst, n.Text()[len(n.Text())-1])
	}
	return append(dst, n.Text()...)
}

// AppendText is Append, but a string has no quotes.
func (n Node) AppendText(dst []byte) []byte {
	if n.Kind() == String {
		return append(dst, n.Text()...)
	}
	return n.Append(dst)
}

// Build adds the value to a variant.
func (n Node) Build(b *variant.Builder) error {
	switch n.Kind() {
	case Null:
		b.Scalar(types.Void, types.Null)
	case Bool:
		b.Scalar(types.Boolean, types.BoolValue(n.Text() == "true"))
	case String:
		b.Scalar(types.String, types.StringValue(n.Text()))
	case Integer, Float:
		b.Scalar(n.exactNumber())
	default:
		start, members := b.Offset(), []variant.Member(nil)
		for name, member := range n.Members() {
			members = append(members, variant.Member{Name: name, Offset: b.Offset()})
			if err := member.Build(b); err != nil {
				return err
			}
		}
		return b.End(start, members, n.Kind() == Object)
	}
	return nil
}

// exactNumber returns a number as a BIGINT or a DECIMAL if it is written as one and fits, and else as a DOUBLE.
func (n Node) exactNumber() (*types.Type, types.Value) {
	if x, err := strconv.ParseInt(n.Text(), 10, 64); err == nil {
		return types.BigInt, types.IntValue(x)
	}
	if d, precision, scale, err := decimal.ParseExact(n.Text()); err == nil && !strings.ContainsAny(n.Text(), "eE") {
		return types.DecimalOf(precision, scale), types.DecimalValue(d)
	}
	return types.Double, types.FloatValue(n.float(64))
}
