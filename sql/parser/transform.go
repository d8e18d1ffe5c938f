package parser

import "skep/sql/ast"

// transform reads a column, or a function of one and perhaps of a number, in either order.
func (p *parser) transform() *ast.Transform {
	t := &ast.Transform{}
	if !p.isAny(1, "(") {
		t.Column = p.name()
		return t
	}
	t.Function = p.identifier()
	if p.expect("("); p.isNumber() {
		t.Number = p.integer()
		p.expect(",")
		t.Column = p.name()
	} else if t.Column = p.name(); p.accept(",") {
		t.Number = p.integer()
	}
	p.expect(")")
	return t
}

func (p *parser) partitionField() ast.Change {
	verb, change := p.next().key, &ast.ChangePartitioning{}
	if p.expect("PARTITION", "FIELD"); verb != "ADD" {
		change.Drop = p.transform()
	}
	switch verb {
	case "REPLACE":
		p.expect("WITH")
	case "DROP":
		return change
	}
	if change.Add = p.transform(); p.accept("AS") {
		change.Add.As = p.identifier()
	}
	return change
}
