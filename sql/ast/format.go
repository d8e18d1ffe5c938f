package ast

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"skep/sql/plan"
)

// Format returns a query as an indented tree, with its names as they were written.
func Format(q Query) string {
	var text strings.Builder
	var write func(q Query, first, rest string)
	write = func(q Query, first, rest string) {
		line, inputs := describe(q)
		text.WriteString(first + line + "\n")
		inputs = slices.DeleteFunc(slices.Clone(inputs), func(input Query) bool { return input == nil })
		for i, input := range inputs {
			if i < len(inputs)-1 {
				write(input, rest+":- ", rest+":  ")
			} else {
				write(input, rest+"+- ", rest+"   ")
			}
		}
	}
	write(q, "", "")
	return text.String()
}

func describe(q Query) (string, []Query) {
	switch q := q.(type) {
	case *Table:
		return "Relation " + q.Name.String(), nil
	case *TableFunction:
		return "TableFunction " + q.Name.String() + "(" + list(q.Args) + ")", nil
	case *Values:
		return fmt.Sprint("Values, rows: ", len(q.Rows)), nil
	case *Alias:
		return strings.TrimSpace("Alias " + q.Name), []Query{q.Input}
	case *Select:
		line := "Select " + when(q.Distinct, "distinct ") + "[" + list(q.Items) + "]" + clause("where", q.Where)
		if q.GroupBy != nil {
			line += " group by [" + joined(q.GroupBy.Elements, groupingText) + "]"
		}
		return line + clause("having", q.Having), []Query{q.From}
	case *Arrange:
		return "Arrange" + when(q.OrderBy != nil, " by ["+joined(q.OrderBy, keyText)+"]") + clause("limit", q.Limit) + clause("offset", q.Offset), []Query{q.Input}
	case *SetOp:
		return [...]string{"Union", "Intersect", "Except"}[q.Kind] + when(q.All, " all"), q.Inputs
	case *With:
		var inputs []Query
		for _, table := range q.Tables {
			inputs = append(inputs, &Alias{Name: table.Name, Input: table.Query})
		}
		return "With" + when(q.Recursive, " recursive"), append(inputs, q.Body)
	case *Join:
		kind := [...]string{"inner", "cross", "left", "right", "full", "semi", "anti"}[q.Kind]
		return "Join " + kind + when(q.Natural, " natural") + when(q.Lateral, " lateral") + clause("on", q.On) +
			when(q.Using != nil, " using ["+strings.Join(q.Using, ", ")+"]"), []Query{q.Left, q.Right}
	case *LateralView:
		return "LateralView " + when(q.Outer, "outer ") + exprText(q.Call), []Query{q.Input}
	case *Pivot:
		return "Pivot [" + list(q.Aggregates) + "] for [" + list(q.Columns) + "] in [" + list(q.Values) + "]", []Query{q.Input}
	case *Unpivot:
		return "Unpivot [" + strings.Join(q.ValueNames, ", ") + "] for " + q.LabelName, []Query{q.Input}
	case *Sample:
		return fmt.Sprint("Sample ", q.Fraction), []Query{q.Input}
	case *Filter:
		return "Filter " + exprText(q.Cond), []Query{q.Input}
	case *Replace:
		return "Set " + q.Column + " = " + exprText(q.Value), []Query{q.Input}
	case *Omit:
		return "Drop [" + joined(q.Columns, Name.String) + "]", []Query{q.Input}
	}
	return strings.TrimPrefix(fmt.Sprintf("%T", q), "*ast."), nil
}

func when(cond bool, text string) string {
	if cond {
		return text
	}
	return ""
}

func clause(keyword string, e Expr) string {
	if e == nil {
		return ""
	}
	return " " + keyword + " " + exprText(e)
}

func joined[T any](parts []T, text func(T) string) string {
	const most = 64
	texts := make([]string, min(len(parts), most))
	for i := range texts {
		texts[i] = text(parts[i])
	}
	return strings.Join(texts, ", ") + when(len(parts) > most, fmt.Sprintf(", ... %d more", len(parts)-most))
}

func list(exprs []Expr) string { return joined(exprs, exprText) }

func keyText(key SortKey) string { return exprText(key.Expr) + when(key.Desc, " DESC") }

func groupingText(g Grouping) string {
	if g.Kind == GroupKeys {
		return when(len(g.Keys) != 1, "(") + list(g.Keys) + when(len(g.Keys) != 1, ")")
	}
	return [...]string{Rollup: "rollup", Cube: "cube", GroupingSets: "sets"}[g.Kind] + "(" + joined(g.Elements, groupingText) + ")"
}

func exprText(e Expr) string {
	switch e := e.(type) {
	case *Literal:
		return plan.Literal(e.Type, e.Value).String()
	case *DatetimeLiteral:
		return e.Keyword + " '" + e.Text + "'"
	case *Ref:
		return e.Name.String()
	case *Star:
		return when(e.Target != nil, Name{Parts: e.Target}.String()+".") + "*"
	case *Named:
		return exprText(e.Expr) + " AS " + strings.Join(e.Names, ", ")
	case *Operator:
		if len(e.Args) == 2 && !unicode.IsLetter(rune(e.Name[0])) {
			return "(" + exprText(e.Args[0]) + " " + e.Name + " " + exprText(e.Args[1]) + ")"
		}
		return e.Name + "(" + list(e.Args) + ")"
	case *Call:
		return strings.Join(e.Parts, ".") + "(" + when(e.Distinct, "DISTINCT ") + list(e.Args) + ")" + clause("FILTER", e.Filter) + when(e.Over != nil, " OVER (...)")
	case *NamedArg:
		return e.Name + " => " + exprText(e.Value)
	case *Lambda:
		return "(" + strings.Join(e.Params, ", ") + ") -> " + exprText(e.Body)
	case *Cast:
		return when(e.Try, "try_") + "cast(" + exprText(e.Expr) + " as " + e.Type.CatalogString() + ")"
	case *Collate:
		return exprText(e.Expr) + " COLLATE " + e.Collation
	case *Row:
		return "struct(" + list(e.Fields) + ")"
	case *Field:
		return exprText(e.Base) + "." + e.Name
	case *Subscript:
		return exprText(e.Base) + "[" + exprText(e.Index) + "]"
	case *VariantPath:
		return exprText(e.Base) + ":" + e.Path
	case *LikeMany:
		return exprText(e.Expr) + when(e.Not, " NOT") + " LIKE " + when(e.All, "ALL") + when(!e.All, "ANY") + " (" + list(e.Patterns) + ")"
	case *Exists:
		return "exists(subquery)"
	case *InSubquery:
		return "in(" + list(e.Values) + ", subquery)"
	}
	return "subquery"
}
