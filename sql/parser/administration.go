package parser

import "skep/sql/ast"

// administration reads a statement about rights or running queries, or returns nil.
func (p *parser) administration() ast.Statement { return nil }
