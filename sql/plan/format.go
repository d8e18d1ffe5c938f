package plan

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"skep/sql/types"
)

// Format returns a plan as an indented tree, followed by its subqueries and shared queries.
func Format(root Node) string { return FormatWith(root, Describe) }

// FormatWith is Format with another way to describe a node.
func FormatWith(root Node, describe func(Node) (string, []Node)) string {
	var text strings.Builder
	type section struct {
		title string
		root  Node
	}
	sections, listed := []section{{root: root}}, map[Node]bool{}
	list := func(title string, n Node) {
		if !listed[n] {
			sections, listed[n] = append(sections, section{"\n" + title + ":\n", n}), true
		}
	}
	var write func(n Node, first, rest string)
	write = func(n Node, first, rest string) {
		line, inputs := describe(n)
		text.WriteString(first + line + "\n")
		for i, input := range inputs {
			if i < len(inputs)-1 {
				write(input, rest+":- ", rest+":  ")
			} else {
				write(input, rest+"+- ", rest+"   ")
			}
		}
	}
	for i := 0; i < len(sections); i++ {
		text.WriteString(sections[i].title)
		write(sections[i].root, "", "")
		Visit(sections[i].root, func(n Node) {
			if read, ok := n.(*Read); ok {
				list("Shared "+read.From.Name, read.From.Plan)
			}
			for _, e := range Subqueries(n) {
				list(subqueryName(e), e.Sub)
			}
		})
	}
	return text.String()
}

func (k JoinKind) String() string {
	return [...]string{"inner", "left", "right", "full", "semi", "anti", "single", "mark"}[k]
}

// Describe returns one line about n, and its inputs.
func Describe(n Node) (string, []Node) { return describe(n), Inputs(n) }

func describe(n Node) string {
	switch n := n.(type) {
	case *Scan:
		return fmt.Sprintf("Scan %s %s", n.Name, list(n.Cols))
	case *Values:
		return fmt.Sprintf("Values %s, rows: %d", list(n.Cols), len(n.Rows))
	case *Range:
		return fmt.Sprintf("Range %s from %d to %d step %d", n.Col, n.Start, n.End, n.Step)
	case *Filter:
		return "Filter " + n.Cond.String()
	case *Project:
		return "Project " + list(n.Items)
	case *Aggregate:
		return fmt.Sprintf("Aggregate %s by %s", list(n.Aggs), list(n.Keys))
	case *Expand:
		return fmt.Sprintf("Expand %s, rows for each: %d", list(n.Cols), len(n.Rows))
	case *Join:
		return n.describe()
	case *Sort:
		return "Sort " + list(n.Keys)
	case *Limit:
		return n.describe()
	case *Union:
		return "Union " + list(n.Cols)
	case *SetOp:
		return map[bool]string{false: "Intersect", true: "Except"}[n.Except] + map[bool]string{true: " all"}[n.All]
	case *Window:
		return fmt.Sprintf("Window %s partition %s order %s", list(n.Funcs), list(n.Partition), list(n.Order))
	case *Generate:
		return fmt.Sprintf("Generate %s from %s", list(n.Cols), n.Expr)
	case *Read:
		return fmt.Sprintf("Read %s %s", n.From.Name, list(n.Cols))
	case *Recursive:
		return fmt.Sprintf("Recursive %s %s", n.Of.Name, list(n.Cols))
	case *Previous:
		return fmt.Sprintf("Previous %s %s", n.Of.Name, list(n.Cols))
	}
	return fmt.Sprintf("%T", n)
}

func (n *Join) describe() string {
	line := "Join " + n.Kind.String()
	if n.Lateral {
		line += " lateral"
	}
	if n.Kind == MarkJoin {
		line += " " + n.Mark.String()
	}
	if n.Member != nil {
		line += " of " + n.Member.String()
	}
	if !n.Cond.Equal(True) {
		line += " on " + n.Cond.String()
	}
	return line
}

func (n *Limit) describe() string {
	line := fmt.Sprint("Limit ", n.Count)
	if n.Count == NoLimit {
		line = "Limit all"
	}
	if n.Offset > 0 {
		line += fmt.Sprint(" offset ", n.Offset)
	}
	return line
}

func join[T fmt.Stringer](parts []T, separator string) string {
	const most = 64
	texts := make([]string, min(len(parts), most))
	for i := range texts {
		texts[i] = parts[i].String()
	}
	if len(parts) > most {
		texts = append(texts, fmt.Sprintf("... %d more", len(parts)-most))
	}
	return strings.Join(texts, separator)
}

func list[T fmt.Stringer](parts []T) string { return "[" + join(parts, ", ") + "]" }

func (c Column) String() string { return fmt.Sprintf("%s#%d", c.Name, c.ID) }

func (it Item) String() string {
	if it.Passes() {
		return it.Col.String()
	}
	return fmt.Sprintf("%s AS %s", it.Expr, it.Col)
}

func (k SortKey) String() string {
	text := k.Expr.String()
	if k.Desc {
		text += " DESC"
	}
	if k.NullsFirst == k.Desc {
		text += map[bool]string{true: " NULLS FIRST", false: " NULLS LAST"}[k.NullsFirst]
	}
	return text
}

// subqueryName tells subqueries apart by the first column that they define.
func subqueryName(e *Expr) string {
	var id ColID
	Visit(e.Sub, func(n Node) {
		if defined := Defined(n); id == 0 && len(defined) > 0 {
			id = defined[0].ID
		}
	})
	return fmt.Sprintf("subquery#%d", id)
}

var infixes = map[Op]string{
	OpAnd: " AND ", OpOr: " OR ", OpEq: " = ", OpNe: " <> ", OpLt: " < ", OpLe: " <= ", OpGt: " > ", OpGe: " >= ", OpSame: " <=> ",
}

var opNames = map[Op]string{
	OpNot: "not", OpIsNull: "isnull", OpIsNotNull: "isnotnull", OpIn: "in", OpCase: "case", OpCoalesce: "coalesce", OpTry: "try",
}

// String shows what e computes, with column ids and implicit casts. Pretty shows it as the user wrote it.
func (e *Expr) String() string {
	switch {
	case e.Op == OpLiteral && e.Type.Kind == types.KindString && !e.Value.IsNull():
		return strconv.Quote(e.Value.Str())
	case e.Op == OpLiteral:
		return prettyLiteral(e.Type, e.Value)
	case e.Op == OpColumn:
		return e.Column().String()
	case e.Op == OpCast:
		return fmt.Sprintf("cast(%s as %s)", e.Args[0], e.Type.CatalogString())
	case e.Op == OpField:
		return fmt.Sprintf("%s.%s", e.Args[0], e.Name)
	case e.Op == OpLambda:
		return fmt.Sprintf("%s -> %s", list(e.Params), e.Args[0])
	case e.Op == OpSubquery:
		return subqueryName(e)
	case e.Op == OpExists:
		return "exists(" + subqueryName(e) + ")"
	case e.Op == OpInSubquery:
		return fmt.Sprintf("in(%s, %s)", join(e.Args, ", "), subqueryName(e))
	case infixes[e.Op] != "":
		return "(" + join(e.Args, infixes[e.Op]) + ")"
	case opNames[e.Op] != "":
		return opNames[e.Op] + "(" + join(e.Args, ", ") + ")"
	case len(e.Args) == 2 && len(e.Name) == 1 && !unicode.IsLetter(rune(e.Name[0])):
		return "(" + join(e.Args, " "+e.Name+" ") + ")"
	}
	text := join(e.Args, ", ")
	if e.Agg != nil && e.Agg.Distinct {
		text = "DISTINCT " + text
	}
	if e.Agg != nil && e.Agg.Filter != nil {
		text += " WHERE " + e.Agg.Filter.String()
	}
	return e.Name + "(" + text + ")"
}
