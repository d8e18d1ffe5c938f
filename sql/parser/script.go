package parser

import (
	"regexp"
	"slices"
	"strings"

	"skep/sql/ast"
	"skep/sql/sqlerr"
)

// script reads BEGIN ... END.
type script struct {
	*parser
	labels     map[string]string // those in sight, each with the keyword of what it labels
	varying    int               // how many IDENTIFIER() of something other than a literal it has met
	conditions []string          // those declared in the blocks around
}

func (p *parser) startsScript() bool {
	return p.is("BEGIN") && p.peek(1).kind != tEnd && !p.isAny(1, "TRANSACTION", ";")
}

func (p *parser) script() ast.Statement {
	p.scripting = true
	s := &script{parser: p, labels: map[string]string{}}
	p.Identifier = func(ast.Expr) (string, error) {
		s.varying++
		return "unknown", nil
	}
	return &ast.Script{Body: s.block("")}
}

func (p *script) block(label string) *ast.Block {
	p.expect("BEGIN")
	p.accept("NOT", "ATOMIC")
	block, outer := &ast.Block{Label: label}, len(p.conditions)
	for !p.is("END") {
		switch {
		case !p.is("DECLARE"):
			block.Steps = append(block.Steps, p.step())
		case p.isAny(2, "HANDLER"):
			p.handler(block)
		case p.isAny(2, "CONDITION"):
			p.condition(block, outer)
		default:
			p.variable(block)
		}
		p.expect(";")
	}
	p.expect("END")
	p.conditions = p.conditions[:outer]
	return block
}

func (p *script) variable(block *ast.Block) {
	at, invalid := p.here(), sqlerr.InvalidVariableDeclaration
	p.expect("DECLARE")
	declare := p.declare()
	switch {
	case len(block.Steps)+len(block.Handlers) > 0:
		p.failAt(at, invalid.Sub("ONLY_AT_BEGINNING").Errorf("Variables are declared at the start of a block, before its handlers."))
	case declare.OrReplace:
		p.failAt(at, invalid.Sub("REPLACE_LOCAL_VARIABLE").Errorf("A script's variable cannot be replaced. Use SET."))
	case slices.ContainsFunc(declare.Names, func(name ast.Name) bool { return len(name.Parts) > 1 }):
		p.failAt(at, invalid.Sub("QUALIFIED_LOCAL_VARIABLE").Errorf("A script's variable is declared by a name of one part."))
	}
	block.Variables = append(block.Variables, declare)
}

// condition only notes the name: no statement can raise a condition that a script declares.
func (p *script) condition(block *ast.Block, outer int) {
	if len(block.Steps)+len(block.Handlers) > 0 {
		p.fail(sqlerr.InvalidErrorConditionDeclaration.Sub("NOT_AT_START_OF_COMPOUND_STATEMENT").Errorf("Conditions are declared at the start of a block."))
	}
	p.expect("DECLARE")
	name := strings.ToUpper(p.word())
	if slices.Contains(p.conditions[outer:], name) {
		p.fail(sqlerr.DuplicateConditionInScope.Errorf("The block declares the condition %s twice.", name))
	}
	p.conditions = append(p.conditions, name)
	if p.expect("CONDITION"); p.accept("FOR", "SQLSTATE") {
		p.sqlState()
	}
}

var sqlStateSyntax = regexp.MustCompile(`^[0-9A-Z]{5}$`)

func (p *script) sqlState() string {
	p.accept("VALUE")
	at, state := p.here(), strings.ToUpper(p.str())
	if !sqlStateSyntax.MatchString(state) || slices.Contains([]string{"00", "01", "XX"}, state[:2]) {
		p.failAt(at, sqlerr.InvalidSQLState.Errorf("A SQLSTATE is five letters or digits, and starts with none of 00, 01 and XX."))
	}
	return state
}

func (p *script) handler(block *ast.Block) {
	if len(block.Steps) > 0 {
		p.fail(sqlerr.InvalidHandlerDeclaration.Sub("WRONG_PLACE_OF_DECLARATION").Errorf("Handlers come after a block's variables and before its statements."))
	}
	if p.is("DECLARE", "CONTINUE") {
		p.fail(sqlerr.UnsupportedFeature.Sub("CONTINUE_EXCEPTION_HANDLER").Errorf("There are only EXIT handlers. Put the statement in a block of its own."))
	}
	p.expect("DECLARE", "EXIT", "HANDLER", "FOR")
	var h ast.Handler
	for more := true; more; more = p.accept(",") {
		at, same := p.here(), p.handled(&h)
		if slices.ContainsFunc(block.Handlers, same) {
			p.failAt(at, sqlerr.DuplicateExceptionHandler.Errorf("The block has a handler for this already."))
		}
	}
	// A handler cannot jump to the labels around it.
	labels := p.labels
	p.labels = map[string]string{}
	h.Body, p.labels = p.step(), labels
	block.Handlers = append(block.Handlers, h)
}

// handled adds one condition to h, and returns the test for another handler of it.
func (p *script) handled(h *ast.Handler) func(ast.Handler) bool {
	switch {
	case p.accept("SQLEXCEPTION"):
		h.AnyError = true
		return func(other ast.Handler) bool { return other.AnyError }
	case p.accept("NOT", "FOUND"):
		h.AnyNotFound = true
		return func(other ast.Handler) bool { return other.AnyNotFound }
	case p.accept("SQLSTATE"):
		state := p.sqlState()
		h.States = append(h.States, state)
		return func(other ast.Handler) bool { return slices.Contains(other.States, state) }
	}
	class := strings.ToUpper(strings.Join(p.name().Parts, "."))
	h.Classes = append(h.Classes, class)
	return func(other ast.Handler) bool { return slices.Contains(other.Classes, class) }
}

func (p *script) steps() (steps []ast.Step) {
	for more := true; more; more = !p.isAny(0, "END", "ELSE", "ELSEIF", "WHEN", "UNTIL") {
		steps = append(steps, p.step())
		p.expect(";")
	}
	return steps
}

func (p *script) step() ast.Step {
	p.nest()
	defer p.unnest()
	switch key := p.peek(0).key; {
	case p.isName(0) && p.isAny(1, ":"), p.isAny(0, "BEGIN", "LOOP", "WHILE", "REPEAT", "FOR"):
		return p.labelled()
	case key == "IF" || key == "CASE":
		return p.choice()
	case key == "LEAVE" || key == "ITERATE":
		return p.jump()
	case key == "DECLARE":
		p.fail(sqlerr.InvalidVariableDeclaration.Sub("NOT_ALLOWED_IN_SCOPE").Errorf("DECLARE stands only at the start of BEGIN ... END."))
	case p.is("DROP", "TEMPORARY") && p.isAny(2, "VARIABLE", "VAR"):
		p.fail(sqlerr.UnsupportedFeature.Sub("SQL_SCRIPTING_DROP_TEMPORARY_VARIABLE").Errorf("A script drops a session's variable only through EXECUTE IMMEDIATE."))
	case key == "SET" && !p.isAny(1, "VAR", "VARIABLE") && p.assignsAt(1):
		p.at++
		return p.do("SET VAR ", p.setVariable)
	}
	return p.do("", p.ordinary)
}

// late runs a rule, and also returns the text that it read if its names are known only when the script runs.
func late[T any](p *script, rule func() T) (T, string) {
	before := p.varying
	result, text := withText(p.parser, rule)
	if p.varying == before {
		return result, ""
	}
	return result, text
}

func (p *script) do(prefix string, rule func() ast.Statement) *ast.Do {
	before := p.varying
	statement, text := withText(p.parser, rule)
	// A function is stored as the text of its whole statement.
	_, stored := statement.(*ast.CreateFunction)
	return &ast.Do{Statement: statement, Text: prefix + text, Late: stored || p.varying > before}
}

func (p *script) expr() ast.Expr {
	e, text := late(p, p.parser.expr)
	if text != "" {
		return &ast.Unparsed{At: ast.At{Pos: e.Position()}, Text: text}
	}
	return e
}

func (p *script) query() ast.Query {
	q, text := late(p, p.parser.query)
	if text != "" {
		return &ast.Unparsed{At: ast.At{Pos: q.Position()}, Text: text}
	}
	return q
}

// assignsAt reports whether a name and =, or a list of names, is n tokens ahead.
func (p *script) assignsAt(n int) bool {
	for p.isName(n) && p.isAny(n+1, ".") {
		n += 2
	}
	return p.isAny(n, "(", "IDENTIFIER") || p.isName(n) && p.isAny(n+1, "=")
}

// ordinary reads the statement that ends at the next semicolon, as if the text ended there.
func (p *script) ordinary() ast.Statement {
	end := p.at
	for ; p.token(end).kind != tEnd && p.token(end).key != ";"; end++ {
	}
	last := p.token(end)
	own := slices.Concat(p.tokens[p.at:end], []token{{kind: tEnd, start: last.start, end: last.start}})
	for i := range own {
		if own[i].key == "(" {
			own[i].link = min(own[i].link-int32(p.at), int32(len(own)-1))
		}
	}
	p.at = end
	inner := &parser{Options: p.Options, sql: p.sql[:last.start], tokens: own, depth: p.depth}
	return inner.scripted()
}

// scripted reads one statement of a script. One that is refused fails only if it is reached.
func (p *parser) scripted() (statement ast.Statement) {
	defer func() {
		if r := recover(); r != nil {
			failure, ok := r.(bailout)
			if !ok || !sqlerr.UnsupportedFeature.Has(failure.err) {
				panic(r)
			}
			statement = &ast.Refused{Err: failure.err}
		}
	}()
	if statement = p.statement(); p.peek(0).kind != tEnd {
		p.unexpected(";")
	}
	return statement
}
