package types

import (
	"fmt"
	"regexp"
	"strings"
)

var kindNames = [...]string{
	"VOID", "BOOLEAN", "TINYINT", "SMALLINT", "INT", "BIGINT", "FLOAT", "DOUBLE", "DECIMAL", "STRING", "BINARY",
	"DATE", "TIMESTAMP", "TIMESTAMP_NTZ", "INTERVAL YEAR TO MONTH", "INTERVAL DAY TO SECOND", "INTERVAL",
	"ARRAY", "MAP", "STRUCT", "VARIANT",
}

func (k Kind) String() string { return kindNames[k] }

func (u Unit) String() string {
	return [...]string{"YEAR", "MONTH", "DAY", "HOUR", "MINUTE", "SECOND"}[u]
}

// String returns the type as SQL spells it: MAP<STRING, INT>, STRUCT<a: INT>.
func (t *Type) String() string {
	switch t.Kind {
	case KindDecimal:
		return fmt.Sprintf("DECIMAL(%d,%d)", t.Precision, t.Scale)
	case KindString:
		name := "STRING"
		if t.Bound != Unbounded {
			name = fmt.Sprintf("%s(%d)", [...]string{Char: "CHAR", Varchar: "VARCHAR"}[t.Bound], t.Length)
		}
		if t.Collation != "" {
			name += " COLLATE " + t.Collation
		}
		return name
	case KindYearMonth, KindDayTime:
		if t.Start == t.End {
			return "INTERVAL " + t.Start.String()
		}
		return fmt.Sprintf("INTERVAL %s TO %s", t.Start, t.End)
	case KindArray:
		return fmt.Sprintf("ARRAY<%s>", t.Elem)
	case KindMap:
		return fmt.Sprintf("MAP<%s, %s>", t.Key, t.Elem)
	case KindStruct:
		fields := make([]string, len(t.Fields))
		for i, f := range t.Fields {
			fields[i] = QuoteIfNeeded(f.Name) + ": " + f.Type.String()
			if f.NotNull {
				fields[i] += " NOT NULL"
			}
		}
		return "STRUCT<" + strings.Join(fields, ", ") + ">"
	}
	return t.Kind.String()
}

// CatalogString returns the type as DESCRIBE and typeof print it: map<string,int>, struct<a:int>.
func (t *Type) CatalogString() string {
	switch t.Kind {
	case KindArray:
		return "array<" + t.Elem.CatalogString() + ">"
	case KindMap:
		return "map<" + t.Key.CatalogString() + "," + t.Elem.CatalogString() + ">"
	case KindStruct:
		fields := make([]string, len(t.Fields))
		for i, f := range t.Fields {
			fields[i] = f.Name + ":" + f.Type.CatalogString()
		}
		return "struct<" + strings.Join(fields, ",") + ">"
	}
	return strings.ToLower(strings.TrimSuffix(t.String(), t.Collation)) + t.Collation
}

var plainName = regexp.MustCompile(`^[a-zA-Z_][a-zA-Z0-9_]*$`)

// Quote returns name in backticks.
func Quote(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }

// QuoteIfNeeded returns name in backticks unless it is a plain identifier.
func QuoteIfNeeded(name string) string {
	if plainName.MatchString(name) {
		return name
	}
	return Quote(name)
}
