package ast

import (
	"reflect"

	"skep/sql/sqlerr"
)

// Node is a query, an expression, or another part of a statement that has a place in its text.
type Node interface{ Position() sqlerr.Pos }

// maxInspected bounds the stack of Inspect, since a chain such as a + b + c nests without parentheses.
const maxInspected = 50000

// Inspect calls visit on each query and expression in a statement or node, parents first. It enters those for which
// visit reports true. It follows every field, so a new kind of syntax cannot hide what it holds.
func Inspect[T any](root T, visit func(Node) (enter bool, err error)) error {
	return inspect(reflect.ValueOf(root), visit, 0)
}

func inspect(v reflect.Value, visit func(Node) (bool, error), depth int) (err error) {
	if depth > maxInspected {
		return sqlerr.FailedToParseTooComplex.Errorf("The statement nests too deeply. Split it with views.")
	}
	switch v.Kind() {
	case reflect.Interface:
		return inspect(v.Elem(), visit, depth)
	case reflect.Pointer:
		if node, ok := v.Interface().(Node); ok && !v.IsNil() {
			if enter, err := visit(node); err != nil || !enter {
				return err
			}
		}
		return inspect(v.Elem(), visit, depth+1)
	case reflect.Slice:
		for i := 0; i < v.Len() && err == nil; i++ {
			err = inspect(v.Index(i), visit, depth)
		}
	case reflect.Struct:
		for i := 0; i < v.NumField() && err == nil; i++ {
			if field := v.Field(i); field.CanInterface() {
				err = inspect(field, visit, depth)
			}
		}
	default:
	}
	return err
}
