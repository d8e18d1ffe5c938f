package session

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"skep/metastore"
	"skep/sql/analyzer"
	"skep/sql/ast"
	"skep/sql/datetime"
	"skep/sql/decimal"
	"skep/sql/parser"
	"skep/sql/types"
	"skep/sql/variant"
)

// The SQL that the cluster gets beside the user's own. Its literals mean the same under all settings.

func nameSQL(parts ...string) string { return ast.Name{Parts: parts}.String() }

func variableSQL(name string) string { return "system.session." + types.Quote(name) }

func databaseSQL(database string) string { return nameSQL(nameIn(database)...) }

// stringSQL is for where the grammar takes no expression. It needs spark.sql.parser.escapedStringLiterals to be off.
func stringSQL(s string) string {
	return "'" + strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace(s) + "'"
}

func typeSQL(t *types.Type) string {
	switch t.Kind {
	case types.KindTimestamp:
		return "TIMESTAMP_LTZ"
	case types.KindArray:
		return "ARRAY<" + typeSQL(t.Elem) + ">"
	case types.KindMap:
		return "MAP<" + typeSQL(t.Key) + ", " + typeSQL(t.Elem) + ">"
	case types.KindStruct:
		return "STRUCT<" + fieldsSQL(t.Fields) + ">"
	}
	return t.String()
}

func fieldsSQL(fields []types.Field) string {
	texts := make([]string, len(fields))
	for i, f := range fields {
		texts[i] = types.Quote(f.Name) + " " + typeSQL(f.Type)
	}
	return strings.Join(texts, ", ")
}

// valueSQL returns an expression that gives exactly v.
func valueSQL(t *types.Type, v types.Value) string {
	text := "NULL"
	if !v.IsNull() {
		text = uncastSQL(t, v)
	}
	return "CAST(" + text + " AS " + typeSQL(t) + ")"
}

func uncastSQL(t *types.Type, v types.Value) string {
	switch t.Kind {
	case types.KindBoolean:
		return fmt.Sprint(v.Bool())
	case types.KindFloat, types.KindDouble:
		return fmt.Sprintf("CAST('%s' AS DOUBLE)", types.AppendFloat(nil, v.Float(), 64))
	case types.KindDecimal:
		return fmt.Sprintf("'%s'", decimal.Append(nil, v.Decimal(), t.Scale))
	case types.KindString, types.KindBinary:
		return fmt.Sprintf("X'%X'", v.Str())
	case types.KindDate:
		return fmt.Sprintf("date_from_unix_date(%d)", v.Int())
	case types.KindTimestamp:
		return fmt.Sprintf("timestamp_micros(%d)", v.Int())
	case types.KindTimestampNTZ:
		return "TIMESTAMP_NTZ'1970-01-01 00:00:00' + " + uncastSQL(types.DayTime, v)
	case types.KindYearMonth:
		return fmt.Sprintf("make_ym_interval(0, %d)", v.Int())
	case types.KindDayTime:
		const day = 86400e6
		return fmt.Sprintf("make_dt_interval(%d, 0, 0, %s)", v.Int()/day, secondsSQL(v.Int()%day))
	case types.KindInterval:
		const hour = 3600e6
		c := v.Interval()
		return fmt.Sprintf("make_interval(0, %d, 0, %d, %d, 0, %s)", c.Months, c.Days, c.Micros/hour, secondsSQL(c.Micros%hour))
	case types.KindVariant:
		// SQL has no literal for a VARIANT, so dates and the like within one arrive as its JSON has them.
		return fmt.Sprintf("parse_json(CAST(X'%X' AS STRING))", variant.Of(v.Str()).AppendJSON(nil, datetime.ZoneOf(time.UTC)))
	case types.KindArray, types.KindMap, types.KindStruct:
		children, args := t.Children(), make([]string, len(v.Elems()))
		for i, elem := range v.Elems() {
			args[i] = valueSQL(children[i%len(children)], elem)
		}
		return strings.ToLower(t.Kind.String()) + "(" + strings.Join(args, ", ") + ")"
	}
	return fmt.Sprintf("'%d'", v.Int())
}

func secondsSQL(micros int64) string {
	return string(decimal.Append(nil, decimal.FromInt64(micros), 6))
}

func declarationSQL(name string, v analyzer.Variable) string {
	return name + " " + typeSQL(v.Type) + " DEFAULT " + valueSQL(v.Type, v.Value)
}

// withParameters returns the EXECUTE IMMEDIATE that gives a statement's markers their values.
func withParameters(statement string, params parser.Params) string {
	if len(params) == 0 {
		return statement
	}
	args := make([]string, len(params))
	for i, p := range params {
		if args[i] = valueSQL(p.Value.Type, p.Value.Value); p.Name != "" {
			args[i] += " AS " + types.Quote(p.Name)
		}
	}
	return "EXECUTE IMMEDIATE " + valueSQL(types.String, types.StringValue(statement)) + " USING " + strings.Join(args, ", ")
}

// enclose puts a step within blocks that declare the script's variables as they are now.
func (s *script) enclose(step string) string {
	if s == nil {
		return step
	}
	text, enclosed := step+"\n;", false
	for _, f := range slices.Backward(s.frames) {
		var block strings.Builder
		for _, v := range f.variables.all() {
			block.WriteString("DECLARE " + declarationSQL(types.Quote(v.Name), v.Variable) + "; ")
		}
		if block.Len() == 0 {
			continue
		}
		if text, enclosed = "BEGIN "+block.String()+text+" END;", true; f.label != "" {
			text = types.Quote(f.label) + ": " + text
		}
	}
	if !enclosed {
		return step
	}
	return "BEGIN " + text + " END"
}

func temporaryViewSQL(t *metastore.Table) string {
	if t.Database != "" {
		return "CREATE OR REPLACE GLOBAL TEMPORARY VIEW " + types.Quote(t.Name)
	}
	return "CREATE OR REPLACE TEMPORARY VIEW " + types.Quote(t.Name)
}

func queryViewSQL(t *metastore.Table) string {
	names := columnNames(t.Columns)
	for i, name := range names {
		names[i] = types.Quote(name)
	}
	text := temporaryViewSQL(t) + " (" + strings.Join(names, ", ") + ")"
	if t.Collation != "" {
		text += " DEFAULT COLLATION " + t.Collation
	}
	return text + " AS " + t.View.Text
}

// filesViewSQL lists the columns that this server reads, so that the cluster does not infer others.
func filesViewSQL(t *metastore.Table) string {
	text := temporaryViewSQL(t)
	if len(t.Columns) > 0 && !isLake(t) && t.Properties[inferredRemotely] == "" {
		text += " (" + fieldsSQL(metastore.Fields(t.Columns)) + ")"
	}
	text += " USING " + nameSQL(strings.Split(t.Provider, ".")...)
	var options []string
	if t.Location != "" {
		options = append(options, "path "+stringSQL(t.Location))
	}
	for _, key := range slices.Sorted(maps.Keys(t.Options)) {
		options = append(options, stringSQL(key)+" "+stringSQL(t.Options[key]))
	}
	if len(options) == 0 {
		return text
	}
	return text + " OPTIONS (" + strings.Join(options, ", ") + ")"
}
