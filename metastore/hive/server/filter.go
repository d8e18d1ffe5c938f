package server

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"skep/metastore"
	"skep/sql/types"
	"skep/storage"
)

// test takes a partition's values.
type test = func(values []string) bool

// Spark nests an OR for each value of an IN, of which it sends up to 1000.
const maxFilterDepth = 10000

// A string has no escapes.
var filterToken = regexp.MustCompile(`"[^"]*"|'[^']*'|` + "`[^`]*`" + `|-?[\w.-]+|<=|>=|<>|!=|\S`)

// filterParser reads Hive's language of partition filters: day >= 2020-01-01 and (region = "a" or region like "b.*").
type filterParser struct {
	tokens  []string
	columns []metastore.Column
	depth   int
	err     error
}

func parseFilter(text string, columns []metastore.Column) (test, error) {
	p := &filterParser{tokens: filterToken.FindAllString(text, -1), columns: columns}
	if len(p.tokens) == 0 {
		return func([]string) bool { return true }, nil
	}
	keep := p.or()
	if len(p.tokens) > 0 {
		p.fail("it goes on at %s", p.tokens[0])
	}
	return keep, p.err
}

func (p *filterParser) fail(format string, args ...any) {
	p.tokens, p.err = nil, cmp.Or(p.err, fmt.Errorf("Error parsing partition filter: "+format, args...))
}

func (p *filterParser) next() (token string) {
	if len(p.tokens) == 0 {
		p.fail("it ends too soon")
		return ""
	}
	token, p.tokens = p.tokens[0], p.tokens[1:]
	return token
}

func (p *filterParser) accept(word string) bool {
	found := len(p.tokens) > 0 && strings.EqualFold(p.tokens[0], word)
	if found {
		p.next()
	}
	return found
}

func (p *filterParser) expect(word string) {
	if !p.accept(word) {
		p.fail("%s is missing", word)
	}
}

// series reads tests that a word joins.
func (p *filterParser) series(word string, item func() test) []test {
	tests := []test{item()}
	for p.accept(word) {
		tests = append(tests, item())
	}
	return tests
}

func anyOf(tests []test) test {
	return func(values []string) bool { return slices.ContainsFunc(tests, func(t test) bool { return t(values) }) }
}

func allOf(tests []test) test {
	return func(values []string) bool {
		return !slices.ContainsFunc(tests, func(t test) bool { return !t(values) })
	}
}

func (p *filterParser) or() test {
	return anyOf(p.series("or", func() test { return allOf(p.series("and", p.term)) }))
}

// orders gives the results of comparing that satisfy each operator.
var orders = map[string][]int{"=": {0}, "!=": {-1, 1}, "<>": {-1, 1}, "<": {-1}, "<=": {-1, 0}, ">": {1}, ">=": {0, 1}}

var mirrored = map[string]string{"<": ">", "<=": ">=", ">": "<", ">=": "<="}

func (p *filterParser) term() test {
	if len(p.tokens) > 2 && p.tokens[0] == "(" && p.tokens[2] == ")" { // Hive 3 writes (column) in (…)
		p.tokens[2] = p.tokens[1]
		p.tokens = p.tokens[2:]
	} else if p.accept("(") {
		if p.depth++; p.depth > maxFilterDepth {
			p.fail("it is nested too deeply")
			return nil
		}
		inner := p.or()
		p.depth--
		p.expect(")")
		return inner
	}
	first := p.next()
	k := p.column(first)
	if k < 0 { // the constant comes first
		operator, second := p.next(), p.next()
		if k = p.column(second); k < 0 {
			p.fail("neither %s nor %s is a partition column", first, second)
			return nil
		}
		return p.comparison(k, cmp.Or(mirrored[operator], operator), first)
	}
	return p.condition(k)
}

func (p *filterParser) column(token string) int {
	return slices.IndexFunc(p.columns, func(c metastore.Column) bool { return strings.EqualFold(c.Name, strings.Trim(token, "`")) })
}

func (p *filterParser) condition(k int) test {
	switch negated := p.accept("not"); {
	case p.accept("between"):
		low := p.constant()
		p.expect("and")
		if high := p.constant(); negated {
			return anyOf([]test{p.comparison(k, "<", low), p.comparison(k, ">", high)})
		} else {
			return allOf([]test{p.comparison(k, ">=", low), p.comparison(k, "<=", high)})
		}
	case p.accept("in"):
		defer p.expect(")")
		if p.expect("("); negated {
			return allOf(p.series(",", func() test { return p.comparison(k, "!=", p.constant()) }))
		}
		return anyOf(p.series(",", func() test { return p.comparison(k, "=", p.constant()) }))
	case negated:
		p.fail("NOT takes BETWEEN or IN")
		return nil
	case p.accept("like"):
		// Spark puts .* around text that it does not escape, so nothing else but a dot is taken for a pattern.
		pattern := strings.NewReplacer(`\.\*`, ".*", `\.`, ".").Replace(regexp.QuoteMeta(unquote(p.next())))
		expression, err := regexp.Compile("(?s)^" + pattern + "$")
		if err != nil {
			p.fail("%v", err)
		}
		return p.unlessCollated(k, func(values []string) bool { return expression.MatchString(values[k]) })
	}
	operator := p.next()
	return p.comparison(k, operator, p.constant())
}

func (p *filterParser) constant() string {
	p.accept("date")
	return p.next()
}

func unquote(token string) string {
	if len(token) > 1 && (token[0] == '"' || token[0] == '\'') {
		return token[1 : len(token)-1]
	}
	return token
}

// unlessCollated keeps all partitions if a column's strings do not compare as bytes. Spark filters them again.
func (p *filterParser) unlessCollated(k int, keep test) test {
	if t := p.columns[k].Type; t.Kind == types.KindString && !metastore.IsKeyed(t) {
		return func([]string) bool { return true }
	}
	return keep
}

// comparison takes NULL for its folder's name among strings, as Hive does, and otherwise for no match.
func (p *filterParser) comparison(k int, operator, constant string) test {
	column, text := p.columns[k], unquote(constant)
	wanted, value := orders[operator], metastore.KeyedValue(text, column.Type)
	switch {
	case wanted == nil:
		p.fail("%s is no operator", operator)
	case column.Type.Kind == types.KindString || text == storage.NullPartition:
		return p.unlessCollated(k, func(values []string) bool { return slices.Contains(wanted, strings.Compare(values[k], text)) })
	case !metastore.IsKeyed(column.Type):
		p.fail("only strings, integers and dates can be compared, and %s is %s", column.Name, column.Type)
	case value.IsNull():
		p.fail("%s is no %s", constant, column.Type)
	}
	return func(values []string) bool {
		v := metastore.KeyedValue(values[k], column.Type)
		return !v.IsNull() && slices.Contains(wanted, cmp.Compare(v.Int(), value.Int()))
	}
}
