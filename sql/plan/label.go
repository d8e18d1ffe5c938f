package plan

import (
	"fmt"
	"strconv"
	"strings"

	"skep/sql/datetime"
	"skep/sql/decimal"
	"skep/sql/types"
)

var comparisonSymbols = map[Op]string{OpEq: "=", OpLt: "<", OpLe: "<=", OpGt: ">", OpGe: ">=", OpSame: "<=>"}

// Pretty returns the text by which Spark names a result column that has no alias.
func Pretty(e *Expr) string {
	if e.Label != nil {
		return e.Label()
	}
	switch e.Op {
	case OpLiteral:
		return prettyLiteral(e.Type, e.Value)
	case OpColumn:
		return e.Name
	case OpCast:
		if e.Type.IsNested() {
			return Pretty(e.Args[0])
		}
		if e.Mode == CastTry {
			return fmt.Sprintf("TRY_CAST(%s AS %s)", Pretty(e.Args[0]), e.Type)
		}
		return fmt.Sprintf("CAST(%s AS %s)", Pretty(e.Args[0]), e.Type)
	case OpAnd:
		return prettyChain(" AND ", e.Args)
	case OpOr:
		return prettyChain(" OR ", e.Args)
	case OpNot:
		return "(NOT " + Pretty(e.Args[0]) + ")"
	case OpIsNull:
		return "(" + Pretty(e.Args[0]) + " IS NULL)"
	case OpIsNotNull:
		return "(" + Pretty(e.Args[0]) + " IS NOT NULL)"
	case OpNe:
		return "(NOT " + prettyChain(" = ", e.Args) + ")"
	case OpEq, OpLt, OpLe, OpGt, OpGe, OpSame:
		return prettyChain(" "+comparisonSymbols[e.Op]+" ", e.Args)
	case OpIn:
		return "(" + Pretty(e.Args[0]) + " IN " + PrettyCall("", e.Args[1:]...) + ")"
	case OpCase:
		return PrettyCase(e.Args)
	case OpCoalesce:
		return PrettyCall("coalesce", e.Args...)
	case OpField:
		return Pretty(e.Args[0]) + "." + e.Name
	case OpTry:
		return PrettyCall("tryeval", e.Args...)
	case OpLambda:
		return prettyLambda(e)
	case OpAggregate:
		return PrettyAggregate(e.Name, e.Agg, e.Args...)
	case OpSubquery:
		return "scalarsubquery()"
	case OpExists:
		return "exists()"
	case OpInSubquery:
		if len(e.Args) > 1 {
			return "(" + PrettyCall("named_struct", e.Args...) + " IN (listquery()))"
		}
		return "(" + Pretty(e.Args[0]) + " IN (listquery()))"
	}
	return PrettyCall(e.Name, e.Args...)
}

// PrettyCall returns name(a, b).
func PrettyCall(name string, args ...*Expr) string { return name + "(" + prettyList(args) + ")" }

// PrettyAggregate is PrettyCall with DISTINCT and FILTER.
func PrettyAggregate(name string, options *AggOptions, args ...*Expr) string {
	text := PrettyCall(name, args...)
	if options.Distinct {
		text = name + "(DISTINCT " + prettyList(args) + ")"
	}
	if options.Filter != nil {
		text += " FILTER (WHERE " + Pretty(options.Filter) + ")"
	}
	return text
}

// PrettyCase returns the CASE of conditions and results in turn, with an ELSE if one is left over.
func PrettyCase(args []*Expr) string {
	var text strings.Builder
	text.WriteString("CASE")
	for ; len(args) > 1; args = args[2:] {
		text.WriteString(" WHEN " + Pretty(args[0]) + " THEN " + Pretty(args[1]))
	}
	if len(args) == 1 {
		text.WriteString(" ELSE " + Pretty(args[0]))
	}
	return text.String() + " END"
}

func prettyList(args []*Expr) string {
	texts := make([]string, len(args))
	for i, arg := range args {
		texts[i] = Pretty(arg)
	}
	return strings.Join(texts, ", ")
}

// prettyChain nests to the left: ((a AND b) AND c).
func prettyChain(operator string, args []*Expr) string {
	var text strings.Builder
	text.WriteString(strings.Repeat("(", len(args)-1) + Pretty(args[0]))
	for _, arg := range args[1:] {
		text.WriteString(operator + Pretty(arg) + ")")
	}
	return text.String()
}

func prettyLambda(e *Expr) string {
	const variable = "namedlambdavariable()"
	names := map[ColID]*Expr{}
	for _, param := range e.Params {
		names[param.ID] = param.Ref().Labelled(func() string { return variable })
	}
	body := e.Args[0].Rewrite(func(x *Expr) *Expr {
		if x.Op == OpColumn && x.Label == nil && names[x.Col] != nil {
			return names[x.Col]
		}
		return x
	})
	return "lambdafunction(" + Pretty(body) + strings.Repeat(", "+variable, len(e.Params)) + ")"
}

func prettyLiteral(t *types.Type, v types.Value) string {
	if v.IsNull() {
		return "NULL"
	}
	switch t.Kind {
	case types.KindBoolean:
		return strconv.FormatBool(v.Bool())
	case types.KindFloat:
		return string(types.AppendFloat(nil, v.Float(), 32))
	case types.KindDouble:
		return string(types.AppendFloat(nil, v.Float(), 64))
	case types.KindDecimal:
		return string(decimal.AppendScientific(nil, v.Decimal(), t.Scale))
	case types.KindString, types.KindVariant:
		return v.Str()
	case types.KindBinary:
		return fmt.Sprintf("X'%X'", v.Str())
	case types.KindDate:
		return fmt.Sprintf("DATE '%s'", datetime.AppendDate(nil, int32(v.Int())))
	case types.KindTimestamp, types.KindTimestampNTZ: // whoever knows the zone labels a TIMESTAMP
		return fmt.Sprintf("%s '%s'", t, datetime.AppendTimestamp(nil, v.Int()))
	case types.KindYearMonth, types.KindDayTime:
		return string(datetime.AppendANSIInterval(nil, v.Int(), t))
	case types.KindInterval:
		return fmt.Sprintf("INTERVAL '%s'", datetime.AppendInterval(nil, v.Interval()))
	case types.KindArray, types.KindMap, types.KindStruct:
		children := t.Children()
		elems := make([]*Expr, len(v.Elems()))
		for i, elem := range v.Elems() {
			elems[i] = Literal(children[i%len(children)], elem)
		}
		return PrettyCall(t.Kind.String(), elems...)
	}
	return strconv.FormatInt(v.Int(), 10)
}

// Timestamp returns a TIMESTAMP constant, labelled in the session's zone.
func (env *Env) Timestamp(instant int64) *Expr {
	return Literal(types.Timestamp, types.IntValue(instant)).Labelled(func() string {
		return fmt.Sprintf("TIMESTAMP '%s'", datetime.AppendTimestamp(nil, datetime.ZoneOf(env.Zone).Wall(instant)))
	})
}
