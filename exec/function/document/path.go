package document

import (
	"regexp"
	"strconv"
	"strings"

	fn "skep/exec/function"
	"skep/exec/vector"
	"skep/sql/coerce"
	"skep/sql/plan"
	"skep/sql/types"
	"skep/storage/json"
)

// step is one part of a path: a name, an index, or all elements.
type step struct {
	name  string
	index int
}

// The index of a step that is no position.
const (
	byName = -1 - iota
	everyElement
)

// Each syntax has a group for an index, then one for a star, then those for a name.
var (
	jsonStep    = regexp.MustCompile(`^(?:\[(\d+)\]|\[(\*)\]|\.([^.\[]+)|\['([^'?]+)'\])`)
	variantStep = regexp.MustCompile(`^(?:\[(\d+)\]|()\.([^.\[]+)|\['([^']*)'\]|\["([^"]*)"\])`)
)

func parsePath(text string, syntax *regexp.Regexp) (path []step, ok bool) {
	rest, ok := strings.CutPrefix(text, "$")
	for ok && rest != "" {
		match := syntax.FindStringSubmatch(rest)
		if match == nil {
			return nil, false
		}
		s := step{name: strings.Join(match[3:], ""), index: byName}
		if match[2] != "" {
			s.index = everyElement
		} else if match[1] != "" {
			index, err := strconv.ParseInt(match[1], 10, 32)
			s.index, ok = int(index), err == nil
		}
		path, rest = append(path, s), rest[len(match[0]):]
	}
	return path, ok
}

func getJSONObject(c *fn.Call) *plan.Expr {
	c.Arity(2, 2)
	c.Require(0, coerce.Type(types.String))
	c.Require(1, coerce.Type(types.String))
	return c.RowsWith(types.String, fn.Strict|fn.Total, func() fn.RowFunc {
		parser := json.Parser{Syntax: looseSyntax}
		var paths fn.Patterns[[]step]
		return func(out *vector.Vector, args []vector.Cell) error {
			path, err := paths.Get(args[1].Str(), func(text string) ([]step, error) {
				if path, ok := parsePath(text, jsonStep); ok {
					return path, nil
				}
				return nil, fn.ErrNull
			})
			n, _, _ := parser.Parse(args[0].Str())
			if err != nil || n == nil {
				return fn.ErrNull
			}
			matches := match(nil, n, path, bare)
			if len(matches) == 0 {
				return fn.ErrNull
			}
			out.AppendStr(strings.Join(matches, " "))
			return nil
		}
	})
}

// style says how get_json_object writes what a path ends at.
type style uint8

const (
	bare      style = iota // a string has no quotes, and a lone match of [*] no brackets
	quoted                 // within an array
	flattened              // after [*][*]: an array gives its elements
)

// match appends the text of each value at the path, by the rules that Spark took from Hive.
func match(found []string, n json.Node, path []step, s style) []string {
	switch {
	case len(path) == 0 && s == bare:
		return append(found, string(n.AppendText(nil)))
	case len(path) == 0 && (s == quoted || n.Kind() != json.Array):
		return append(found, string(n.Append(nil)))
	case len(path) == 0:
		return matchElements(found, n, nil, s)
	case path[0].index == byName:
		for name, member := range n.Members() {
			if before := len(found); n.Kind() == json.Object && name == path[0].name && member.Kind() != json.Null {
				if found = match(found, member, path[1:], s); len(found) > before {
					break
				}
			}
		}
		return found
	case n.Kind() != json.Array:
		return found
	case path[0].index == everyElement:
		return matchAll(found, n, path[1:], s)
	}
	if len(path) > 1 && path[1].index == everyElement {
		s = quoted
	}
	i := 0
	for _, member := range n.Members() {
		if i++; i > path[0].index {
			return match(found, member, path[1:], s)
		}
	}
	return found
}

func matchElements(found []string, n json.Node, path []step, s style) []string {
	for _, member := range n.Members() {
		found = match(found, member, path, s)
	}
	return found
}

func matchAll(found []string, n json.Node, rest []step, s style) []string {
	inner, twice := max(s, quoted), len(rest) > 0 && rest[0].index == everyElement
	if twice {
		inner, rest = flattened, rest[1:]
	}
	switch matches := matchElements(nil, n, rest, inner); {
	case len(matches) == 0:
		return found
	case len(matches) == 1 && s != quoted && !twice:
		return append(found, matches[0])
	default:
		return append(found, "["+strings.Join(matches, ",")+"]")
	}
}
