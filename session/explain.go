package session

import (
	"fmt"
	"regexp"
	"strings"

	"skep/exec"
	"skep/exec/vector"
	"skep/pool"
	"skep/sql/ast"
	"skep/sql/optimizer"
	"skep/sql/plan"
	"skep/sql/sqlerr"
)

const physicalTitle = "== Physical Plan ==\n"

// queryOf returns the query that a statement runs, or nil.
func queryOf(statement ast.Statement) ast.Query {
	switch s := statement.(type) {
	case *ast.QueryStatement:
		return s.Query
	case *ast.Insert:
		return s.Query
	case *ast.InsertDirectory:
		return s.Query
	case *ast.CreateTable:
		return s.Query
	}
	return nil
}

func (r *run) explain(s *ast.Explain) error {
	query := queryOf(s.Statement)
	if _, isQuery := s.Statement.(*ast.QueryStatement); s.Mode == "ANALYZE" && !isQuery {
		return sqlerr.Unsupported("EXPLAIN ANALYZE of anything but a query")
	}
	if query == nil {
		return r.reply(newRows("plan").add(r.routing.site.heading() + physicalTitle + "Execute " + nodeName(s.Statement) + "\n"))
	}
	bound, err := r.bindQuery(query)
	if err != nil {
		return err
	}
	text, err := r.plans(s.Mode, query, bound)
	if err != nil {
		return err
	}
	return r.reply(newRows("plan").add(r.routing.site.heading() + text))
}

func (r *run) plans(mode string, query ast.Query, bound *bound) (string, error) {
	if mode == "ANALYZE" {
		err := r.execute(bound.plan, func(*pool.Task, *vector.Batch) error { return nil })
		return physicalTitle + r.op.profile.Explain(), err
	}
	optimized, err := r.optimize(bound.plan)
	if err != nil {
		return "", err
	}
	const optimizedTitle = "== Optimized Logical Plan ==\n"
	physical := physicalTitle + exec.Explain(optimized)
	switch mode {
	case "EXTENDED":
		var columns []string
		for _, column := range bound.columns {
			columns = append(columns, column.Name+": "+column.Type.CatalogString())
		}
		return strings.Join([]string{
			"== Parsed Logical Plan ==\n" + ast.Format(query),
			"== Analyzed Logical Plan ==\n" + strings.Join(columns, ", ") + "\n" + plan.Format(bound.plan),
			optimizedTitle + plan.Format(optimized),
			physical,
		}, "\n"), nil
	case "COST":
		costs, err := optimizer.Costs(optimized)
		return optimizedTitle + costs + "\n" + physical, err
	case "FORMATTED":
		return physicalTitle + outlined(exec.Explain(optimized)), nil
	}
	return physical, nil
}

// operatorLine parts a line of a plan into its branches, its operator and the details.
var operatorLine = regexp.MustCompile(`^([ :+-]*)(\w+)(.*[^:])?$`)

// outlined turns a plan into a tree of numbered operators, followed by the details of each.
func outlined(text string) string {
	var tree, details strings.Builder
	number := 0
	for line := range strings.Lines(text) {
		parts := operatorLine.FindStringSubmatch(strings.TrimSuffix(line, "\n"))
		if parts == nil || strings.HasSuffix(line, ":\n") {
			tree.WriteString(line)
			continue
		}
		number++
		fmt.Fprintf(&tree, "%s%s (%d)\n", parts[1], parts[2], number)
		fmt.Fprintf(&details, "\n(%d) %s\n%s\n", number, parts[2], strings.TrimSpace(parts[3]))
	}
	return tree.String() + details.String()
}
