package parser

import (
	"cmp"
	"strings"

	"skep/sql/ast"
	"skep/sql/sqlerr"
)

// reserve brings a label or the name of FOR's row into sight. The caller takes it out again.
func (p *script) reserve(of string) string {
	at, name := p.here(), strings.ToLower(p.identifier())
	switch {
	case name == "builtin" || name == "session" || strings.HasPrefix(name, "sys"):
		p.failAt(at, sqlerr.LabelNameForbidden.Errorf("The name %s is kept for the system. Choose another.", name))
	case p.labels[name] != "":
		p.failAt(at, sqlerr.LabelAlreadyExists.Errorf("The name %s is taken by a block or loop around this one.", name))
	}
	p.labels[name] = of
	return name
}

// labelled reads a block or a loop, with the label that may stand before and after it.
func (p *script) labelled() (step ast.Step) {
	var label string
	if p.isAny(1, ":") {
		label = p.reserve(cmp.Or(p.peek(2).key, "?"))
		defer delete(p.labels, label)
		p.expect(":")
	}
	if p.is("BEGIN") {
		step = p.block(label)
	} else {
		step = p.loop(label)
	}
	if !p.isName(0) {
		return step
	}
	switch at, closing := p.here(), p.identifier(); {
	case label == "":
		p.failAt(at, sqlerr.EndLabelWithoutBeginLabel.Errorf("The label %s ends something that starts without one.", closing))
	case !strings.EqualFold(closing, label):
		p.failAt(at, sqlerr.LabelsMismatch.Errorf("What starts as %s ends as %s.", label, closing))
	}
	return step
}

// rowName stands among the labels for the name of FOR's row, to which nothing jumps.
const rowName = "AS"

func (p *script) loop(label string) ast.Step {
	loop := &ast.Loop{Label: label}
	key := p.expectAny("LOOP", "WHILE", "REPEAT", "FOR")
	switch key {
	case "FOR":
		each := &ast.For{Label: label}
		if !p.queryAt(p.at) {
			each.Name = p.reserve(rowName)
			defer delete(p.labels, each.Name)
			p.expect("AS")
		}
		each.Query = p.query()
		p.expect("DO")
		each.Steps = p.steps()
		p.expect("END", key)
		return each
	case "WHILE":
		loop.While = p.expr()
		p.expect("DO")
	}
	if loop.Steps = p.steps(); key == "REPEAT" {
		p.expect("UNTIL")
		loop.Until = p.expr()
	}
	p.expect("END", key)
	return loop
}

func (p *script) choice() ast.Step {
	key, next, choice := p.next().key, "ELSEIF", &ast.Choice{}
	if key == "CASE" {
		if next = "WHEN"; !p.is(next) {
			choice.Subject = p.expr()
		}
		p.expect(next)
	}
	for more := true; more; more = p.accept(next) {
		cond := p.expr()
		p.expect("THEN")
		choice.Branches = append(choice.Branches, ast.Branch{Cond: cond, Steps: p.steps()})
	}
	if p.accept("ELSE") {
		choice.Branches = append(choice.Branches, ast.Branch{Steps: p.steps()})
	}
	p.expect("END", key)
	return choice
}

func (p *script) jump() ast.Step {
	jump := &ast.Jump{Iterate: p.next().key == "ITERATE"}
	at := p.here()
	switch jump.Label = strings.ToLower(p.identifier()); {
	case p.labels[jump.Label] == "" || p.labels[jump.Label] == rowName:
		p.failAt(at, sqlerr.InvalidLabelUsage.Sub("DOES_NOT_EXIST").Errorf("No block or loop around this statement has the label %s.", jump.Label))
	case jump.Iterate && p.labels[jump.Label] == "BEGIN":
		p.failAt(at, sqlerr.InvalidLabelUsage.Sub("ITERATE_IN_COMPOUND").Errorf("ITERATE takes the label of a loop, and %s is a block's.", jump.Label))
	}
	return jump
}
