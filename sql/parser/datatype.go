package parser

import (
	"strings"

	"skep/sql/ast"
	"skep/sql/collation"
	"skep/sql/sqlerr"
	"skep/sql/types"
)

var plainTypes = map[string]*types.Type{
	"BOOLEAN": types.Boolean, "TINYINT": types.TinyInt, "BYTE": types.TinyInt, "SMALLINT": types.SmallInt,
	"SHORT": types.SmallInt, "INT": types.Int, "INTEGER": types.Int, "BIGINT": types.BigInt, "LONG": types.BigInt,
	"FLOAT": types.Float, "REAL": types.Float, "DOUBLE": types.Double, "DATE": types.Date,
	"TIMESTAMP_LTZ": types.Timestamp, "TIMESTAMP_NTZ": types.TimestampNTZ, "BINARY": types.Binary,
	"VOID": types.Void, "VARIANT": types.Variant,
}

var units = map[string]types.Unit{
	"YEAR": types.Year, "MONTH": types.Month, "DAY": types.Day, "HOUR": types.Hour, "MINUTE": types.Minute, "SECOND": types.Second,
}

func noTimeType() error {
	return sqlerr.UnsupportedTimeType.Errorf("There is no TIME type. Use TIMESTAMP_NTZ or an interval.")
}

func (p *parser) dataType() *types.Type {
	p.nest()
	defer p.unnest()
	at, key := p.here(), p.peek(0).key
	if !p.isName(0) {
		p.unexpected("a data type")
	}
	name := strings.ToUpper(p.word())
	switch key {
	case "ARRAY", "MAP", "STRUCT":
		return p.nestedType(at, key)
	case "INTERVAL":
		return p.intervalType()
	case "STRING":
		return p.collated(*types.String)
	case "CHAR", "CHARACTER":
		return p.boundedString(types.Char)
	case "VARCHAR":
		return p.boundedString(types.Varchar)
	case "DECIMAL", "DEC", "NUMERIC":
		return p.decimalType(at)
	case "TIMESTAMP":
		if p.accept("WITHOUT", "TIME", "ZONE") || !p.accept("WITH", "LOCAL", "TIME", "ZONE") && p.TimestampNTZ {
			return types.TimestampNTZ
		}
		return types.Timestamp
	case "TIME":
		p.failAt(at, noTimeType())
	case "GEOMETRY", "GEOGRAPHY":
		p.failAt(at, sqlerr.Unsupported("the type %s", key))
	}
	if plainTypes[key] == nil {
		p.failAt(at, sqlerr.UnsupportedDatatype.Errorf("There is no data type %s.", name))
	}
	return plainTypes[key]
}

func (p *parser) collated(t types.Type) *types.Type {
	if p.accept("COLLATE") {
		t.Collation = p.collation()
		if t.Collation == collation.Binary {
			t.Collation = ""
		}
	}
	return &t
}

func (p *parser) boundedString(bound types.Bound) *types.Type {
	if !p.accept("(") {
		p.fail(sqlerr.DatatypeMissingSize.Errorf("CHAR and VARCHAR need a length, as in VARCHAR(10). STRING has no limit."))
	}
	length := p.integer()
	p.expect(")")
	return p.collated(types.Type{Kind: types.KindString, Bound: bound, Length: length})
}

func (p *parser) decimalType(at ast.At) *types.Type {
	precision, scale := 10, 0
	if p.accept("(") {
		precision = p.integer()
		if p.accept(",") {
			scale = p.integer()
		}
		p.expect(")")
	}
	if scale > precision {
		p.failAt(at, sqlerr.Unclassified.Errorf("A DECIMAL's scale (%d) cannot exceed its precision (%d).", scale, precision))
	}
	if precision > types.MaxPrecision {
		p.failAt(at, tooPrecise(precision))
	}
	return types.DecimalOf(precision, scale)
}

func (p *parser) intervalType() *types.Type {
	start, ok := units[p.peek(0).key]
	if !ok {
		return types.Interval
	}
	p.at++
	if !p.accept("TO") {
		return types.IntervalOf(start, start)
	}
	end, ok := units[p.peek(0).key]
	if !ok || end <= start || (start <= types.Month) != (end <= types.Month) {
		p.unexpected("a smaller unit of the same kind of interval")
	}
	p.at++
	return types.IntervalOf(start, end)
}

func (p *parser) nestedType(at ast.At, key string) *types.Type {
	if key == "STRUCT" && (p.accept("<>") || p.accept("<", ">")) {
		return types.StructOf()
	}
	if !p.accept("<") {
		p.failAt(at, sqlerr.IncompleteTypeDefinition.Sub(key).Errorf(
			"%s needs the types within it, as in ARRAY<INT>, MAP<STRING, INT> or STRUCT<a: INT>.", key))
	}
	var t *types.Type
	switch key {
	case "ARRAY":
		t = types.ArrayOf(p.dataType())
	case "MAP":
		keyType := p.dataType()
		p.expect(",")
		t = types.MapOf(keyType, p.dataType())
	default:
		t = types.StructOf(list(p, p.structField)...)
	}
	p.expect(">")
	return t
}

func (p *parser) structField() types.Field {
	field := types.Field{Name: p.identifier()}
	p.accept(":")
	field.Type = p.dataType()
	field.NotNull = p.accept("NOT", "NULL")
	if p.accept("COMMENT") {
		field.Comment = p.str()
	}
	return field
}

// collation reads a collation's name and returns it as Spark spells it.
func (p *parser) collation() string {
	name := p.name()
	if home := strings.Join(name.Parts[:len(name.Parts)-1], "."); home != "" && !strings.EqualFold(home, "system.builtin") {
		p.failAt(name.At, sqlerr.CollationInvalidName.Errorf("There is no collation %s. All are in system.builtin.", name))
	}
	spec, err := collation.Parse(name.Last())
	p.check(name.At, err)
	return spec.String()
}
