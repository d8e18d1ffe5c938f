// Package parser turns Spark SQL into syntax trees, by recursive descent in time linear in the text.
package parser

import (
	"slices"
	"strings"
	"unicode/utf8"

	"skep/sql/ast"
	"skep/sql/sqlerr"
	"skep/sql/types"
)

// The limits on a statement.
const (
	MaxBytes          = 16 << 20
	MaxNesting        = 1000 // of subqueries, joins in parentheses, blocks and types
	MaxOperandNesting = 4000 // of parentheses and calls in expressions
)

// Options are the settings that change what text means. The zero value is Spark's defaults.
type Options struct {
	DoubleQuotedNames bool // "x" is a name, not a string
	KeepEscapes       bool // a backslash in a string is a character
	RegexColumns      bool // a quoted name in a select list is a pattern
	TimestampNTZ      bool // the type TIMESTAMP has no time zone
	LegacyIntervals   bool // interval literals are calendar intervals
	BangIsNot         bool // ! is another spelling of the keyword NOT
	QuotesJoin        bool // 'a''b' is two strings, which are joined
	FlatSetOperators  bool // INTERSECT has the precedence of UNION
	Params            Params

	// Identifier computes the argument of IDENTIFIER(). Without it, only a string literal is accepted.
	Identifier func(ast.Expr) (string, error)
}

// Param is a value for a marker: ? takes it by position, and :name by Name.
type Param struct {
	Name  string
	Value *ast.Literal
}

// Params are a statement's parameters.
type Params []Param

// Parse reads one statement.
func Parse(sql string, opts Options) (ast.Statement, error) {
	return run(sql, opts, func(p *parser) ast.Statement {
		rule := p.statement
		if p.startsScript() {
			rule = p.script
		}
		statement := rule()
		for p.is(";") {
			p.at++
		}
		return statement
	})
}

// ParseExpr reads an expression.
func ParseExpr(text string, opts Options) (ast.Expr, error) { return run(text, opts, (*parser).expr) }

// ParseBody reads the body of a SQL function. A query comes as an *ast.Subquery.
func ParseBody(text string, opts Options) (ast.Expr, error) {
	return run(text, opts, func(p *parser) ast.Expr {
		if at := p.here(); p.queryAt(p.at) {
			return &ast.Subquery{At: at, Query: p.query()}
		}
		return p.expr()
	})
}

// ParseType reads a data type.
func ParseType(text string, opts Options) (*types.Type, error) {
	return run(text, opts, (*parser).dataType)
}

// ParseSchema reads a list of columns, such as "a INT, b STRING".
func ParseSchema(text string, opts Options) ([]types.Field, error) {
	return run(text, opts, func(p *parser) []types.Field { return list(p, p.structField) })
}

// ParseName reads a name of one or more parts.
func ParseName(text string, opts Options) (ast.Name, error) { return run(text, opts, (*parser).name) }

type parser struct {
	Options
	sql       string
	tokens    []token
	at        int
	operands  int // the depth within expressions
	depth     int
	markers   string // the kind of parameter marker seen, ":" or "?"
	marked    int    // the index of the last marker read
	scripting bool   // in the control statements of a script, where DO is no alias
	regex     bool   // in a select list, where RegexColumns applies
}

// bailout carries an error up to run.
type bailout struct{ err error }

func run[T any](sql string, opts Options, rule func(*parser) T) (result T, err error) {
	if len(sql) > MaxBytes {
		return result, sqlerr.FailedToParseTooComplex.Errorf("The statement has %d bytes; the limit is %d.", len(sql), MaxBytes)
	}
	p := &parser{Options: opts, sql: sql, tokens: tokenize(sql, opts.DoubleQuotedNames)}
	for i := 0; opts.BangIsNot && i < len(p.tokens); i++ {
		if p.tokens[i].key == "!" {
			p.tokens[i].key = "NOT"
		}
	}
	defer func() {
		switch r := recover().(type) {
		case nil:
		case bailout:
			err = r.err
		default:
			panic(r)
		}
	}()
	if p.peek(0).kind == tEnd {
		p.fail(sqlerr.ParseEmptyStatement.Errorf("The text is empty, or only a comment."))
	}
	p.checkParentheses()
	parsed := rule(p)
	if p.peek(0).kind != tEnd {
		p.unexpected("the end")
	}
	return parsed, nil
}

func (p *parser) failAt(at ast.At, err error) { panic(bailout{sqlerr.At(err, at.Pos)}) }
func (p *parser) fail(err error)              { p.failAt(p.here(), err) }
func (p *parser) refuse(what string)          { p.fail(sqlerr.Unsupported("%s", what)) }

func (p *parser) check(at ast.At, err error) {
	if err != nil {
		p.failAt(at, err)
	}
}

func (p *parser) unexpected(wanted string) {
	if last := p.token(max(0, len(p.tokens)-2)); last.kind == tUnclosedComment {
		p.failAt(ast.At{Pos: sqlerr.Pos(last.start + 1)}, sqlerr.UnclosedBracketedComment.Errorf("This comment never ends. Close it with */."))
	}
	near := "end of input"
	if t := p.peek(0); t.kind != tEnd {
		text := p.text(t)
		near = "'" + strings.ToValidUTF8(text[:min(len(text), 60)], "") + "'"
	}
	p.fail(sqlerr.ParseSyntaxError.Errorf("Syntax error at or near %s: expected %s.", near, wanted))
}

// nest counts one level of recursion; the caller defers p.unnest.
func (p *parser) nest() {
	if p.depth++; p.depth > MaxNesting {
		p.fail(tooDeep(MaxNesting))
	}
}

// checkParentheses refuses at once what the descent, looking ahead at each level, would take long to.
func (p *parser) checkParentheses() {
	depth := 0
	for _, t := range p.tokens {
		switch t.key {
		case "(":
			if depth++; depth > MaxOperandNesting {
				p.failAt(ast.At{Pos: sqlerr.Pos(t.start + 1)}, tooDeep(MaxOperandNesting))
			}
		case ")":
			depth--
		}
	}
}

func tooDeep(limit int) error {
	return sqlerr.FailedToParseTooComplex.Errorf("The statement nests more than %d levels deep. Split it with views or WITH.", limit)
}

func (p *parser) unnest() { p.depth-- }

func (p *parser) token(i int) token   { return p.tokens[min(i, len(p.tokens)-1)] }
func (p *parser) peek(n int) token    { return p.token(p.at + n) }
func (p *parser) text(t token) string { return p.sql[t.start:t.end] }
func (p *parser) here() ast.At        { return ast.At{Pos: sqlerr.Pos(p.peek(0).start + 1)} }

func (p *parser) next() token {
	p.at++
	return p.peek(-1)
}

// is reports whether the next tokens are these keywords or symbols.
func (p *parser) is(keys ...string) bool {
	for i, key := range keys {
		if p.peek(i).key != key {
			return false
		}
	}
	return true
}

// isAny reports whether the token n ahead is one of the keys.
func (p *parser) isAny(n int, keys ...string) bool { return slices.Contains(keys, p.peek(n).key) }

func (p *parser) accept(keys ...string) bool {
	if !p.is(keys...) {
		return false
	}
	p.at += len(keys)
	return true
}

// acceptAny reads one of the keys and returns it, or else returns "".
func (p *parser) acceptAny(keys ...string) string {
	if !p.isAny(0, keys...) {
		return ""
	}
	return p.next().key
}

func (p *parser) expect(keys ...string) {
	for _, key := range keys {
		if !p.accept(key) {
			p.unexpected(key)
		}
	}
}

func (p *parser) expectAny(keys ...string) string {
	key := p.acceptAny(keys...)
	if key == "" {
		p.unexpected(strings.Join(keys, " or "))
	}
	return key
}

// list reads items separated by commas.
func list[T any](p *parser, item func() T) []T {
	items := []T{item()}
	for p.accept(",") {
		items = append(items, item())
	}
	return items
}

// enclosed reads a list in parentheses.
func enclosed[T any](p *parser, item func() T) []T {
	p.expect("(")
	items := list(p, item)
	p.expect(")")
	return items
}

// withText runs a rule and also returns the text that it read, for the catalog to keep.
func withText[T any](p *parser, rule func() T) (T, string) {
	first := p.at
	result := rule()
	if p.marked >= first && p.markers != "" {
		p.refuse("a parameter marker in a definition that is stored")
	}
	return result, p.sql[p.token(first).start:p.peek(-1).end]
}

func (p *parser) isName(n int) bool { return p.peek(n).kind == tWord || p.peek(n).kind == tQuoted }

// word reads one name as it is written, without looking for IDENTIFIER().
func (p *parser) word() string {
	if !p.isName(0) {
		p.unexpected("a name")
	}
	text := p.text(p.peek(0))
	if p.peek(0).kind == tQuoted {
		p.at++
		quote := text[:1]
		return strings.ReplaceAll(text[1:len(text)-1], quote+quote, quote)
	}
	if utf8.RuneCountInString(text) != len(text) {
		p.invalidName(text)
	}
	p.at++
	return text
}

func (p *parser) invalidName(text string) {
	p.fail(sqlerr.InvalidIdentifier.Errorf("An unquoted name has only ASCII letters, digits and underscores. Write %s.", types.Quote(text)))
}

// nameParts reads a name, or IDENTIFIER(), which may give several parts.
func (p *parser) nameParts() []string {
	at := p.here()
	if !p.accept("IDENTIFIER", "(") {
		return []string{p.word()}
	}
	arg := p.expr()
	p.expect(")")
	var text string
	if literal, ok := arg.(*ast.Literal); ok && literal.Type.Kind == types.KindString && !literal.Value.IsNull() {
		text = literal.Value.Str()
	} else if p.Identifier == nil {
		p.failAt(at, sqlerr.NotAConstantString.Sub("NOT_CONSTANT").Errorf("IDENTIFIER takes a string literal here."))
	} else {
		var err error
		text, err = p.Identifier(arg)
		p.check(at, err)
	}
	name, err := ParseName(text, Options{DoubleQuotedNames: p.DoubleQuotedNames})
	p.check(at, sqlerr.Unplaced(err))
	return name.Parts
}

// identifier reads a name of one part.
func (p *parser) identifier() string {
	name := ast.Name{At: p.here(), Parts: p.nameParts()}
	if len(name.Parts) > 1 {
		p.failAt(name.At, sqlerr.IdentifierTooManyNameParts.Errorf("%s has several parts where a name of one is needed.", name))
	}
	p.rejectHyphen(name.Last())
	return name.Last()
}

func (p *parser) rejectHyphen(before string) {
	if p.is("-") && p.isName(1) {
		p.invalidName(before + "-" + p.text(p.peek(1)))
	}
}

func (p *parser) name() ast.Name {
	name := ast.Name{At: p.here(), Parts: p.nameParts()}
	for p.accept(".") {
		name.Parts = append(name.Parts, p.nameParts()...)
	}
	p.rejectHyphen(name.Last())
	return name
}

func (p *parser) identifiers() []string { return enclosed(p, p.identifier) }
