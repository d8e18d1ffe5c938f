package hs2

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/beltran/gohive/hiveserver"

	"skep/session"
	"skep/sql/types"
)

// The columns of metadata results, as JDBC names them. Each is STRING unless a type follows a colon.
const (
	schemaColumns = "TABLE_SCHEM TABLE_CATALOG"
	tableColumns  = `TABLE_CAT TABLE_SCHEM TABLE_NAME TABLE_TYPE REMARKS TYPE_CAT TYPE_SCHEM TYPE_NAME
		SELF_REFERENCING_COL_NAME REF_GENERATION`
	columnColumns = `TABLE_CAT TABLE_SCHEM TABLE_NAME COLUMN_NAME DATA_TYPE:int TYPE_NAME COLUMN_SIZE:int
		BUFFER_LENGTH:tinyint DECIMAL_DIGITS:int NUM_PREC_RADIX:int NULLABLE:int REMARKS COLUMN_DEF SQL_DATA_TYPE:int
		SQL_DATETIME_SUB:int CHAR_OCTET_LENGTH:int ORDINAL_POSITION:int IS_NULLABLE SCOPE_CATALOG SCOPE_SCHEMA SCOPE_TABLE
		SOURCE_DATA_TYPE:smallint IS_AUTO_INCREMENT`
	functionColumns = "FUNCTION_CAT FUNCTION_SCHEM FUNCTION_NAME REMARKS FUNCTION_TYPE:int SPECIFIC_NAME"
	typeColumns     = `TYPE_NAME DATA_TYPE:int PRECISION:int LITERAL_PREFIX LITERAL_SUFFIX CREATE_PARAMS NULLABLE:smallint
		CASE_SENSITIVE:boolean SEARCHABLE:smallint UNSIGNED_ATTRIBUTE:boolean FIXED_PREC_SCALE:boolean
		AUTO_INCREMENT:boolean LOCAL_TYPE_NAME MINIMUM_SCALE:smallint MAXIMUM_SCALE:smallint SQL_DATA_TYPE:int
		SQL_DATETIME_SUB:int NUM_PREC_RADIX:int`
	// KEQ_SEQ is Hive's spelling.
	primaryKeyColumns = "TABLE_CAT TABLE_SCHEM TABLE_NAME COLUMN_NAME KEQ_SEQ:int PK_NAME"
	foreignKeyColumns = `PKTABLE_CAT PKTABLE_SCHEM PKTABLE_NAME PKCOLUMN_NAME FKTABLE_CAT FKTABLE_SCHEM FKTABLE_NAME
		FKCOLUMN_NAME KEQ_SEQ:int UPDATE_RULE:int DELETE_RULE:int FK_NAME PK_NAME DEFERRABILITY:int`
)

var metadataTypes = map[string]*types.Type{
	"": types.String, "boolean": types.Boolean, "tinyint": types.TinyInt, "smallint": types.SmallInt, "int": types.Int,
}

// record is a row of a metadata result by column name. What it leaves out is NULL.
type record map[string]types.Value

var (
	text = types.StringValue
	flag = types.BoolValue
)

func number[T int | int64](n T) types.Value { return types.IntValue(int64(n)) }

func textOrNull(s string) types.Value {
	if s == "" {
		return types.Null
	}
	return text(s)
}

// browse runs a metadata call. list may be nil, for a result without rows.
func (c *caller) browse(ctx context.Context, in *hiveserver.TSessionHandle, kind hiveserver.TOperationType, columns string,
	list func(*session.Browser) ([]record, error),
) (*hiveserver.TStatus, *hiveserver.TOperationHandle) {
	build := func(b *session.Browser) (rows *session.Rows, err error) {
		rows = &session.Rows{}
		for _, column := range strings.Fields(columns) {
			name, typeName, _ := strings.Cut(column, ":")
			rows.Columns = append(rows.Columns, types.Field{Name: name, Type: metadataTypes[typeName]})
		}
		var records []record
		if list != nil {
			records, err = list(b)
		}
		for _, r := range records {
			row := make([]types.Value, len(rows.Columns))
			for i, column := range rows.Columns {
				row[i] = r[column.Name]
			}
			rows.Values = append(rows.Values, row)
		}
		return rows, err
	}
	h, err := c.submit(ctx, handleOf(in.SessionId), kind, false, func(s *session.Session) (*session.Operation, error) { return s.Browse(build) })
	return statusOf(err), h
}

var patternWildcards = strings.NewReplacer(`\_`, "_", `\%`, "%", ".*", ".*", "%", ".*", "*", ".*", "_", ".")

// matcher reads a JDBC pattern, in which, as in Spark, a regular expression's other characters work too.
// One that is no regular expression is taken literally, apart from its wildcards.
func matcher(pattern *hiveserver.TPatternOrIdentifier) func(string) bool {
	if pattern == nil {
		return func(string) bool { return true }
	}
	re, err := regexp.Compile("(?is)^(?:" + patternWildcards.Replace(string(*pattern)) + ")$")
	if err != nil {
		literal := strings.NewReplacer(`\\_`, `\_`, `\\%`, `\%`, `\*`, "%").Replace(regexp.QuoteMeta(string(*pattern)))
		re, err = regexp.Compile("(?is)^(?:" + patternWildcards.Replace(literal) + ")$")
	}
	return func(name string) bool { return err == nil && re.MatchString(name) }
}

// matchingDatabases takes the empty pattern for all.
func matchingDatabases(b *session.Browser, pattern *hiveserver.TPatternOrIdentifier) ([]string, error) {
	names, err := b.Databases()
	if pattern != nil && *pattern != "" {
		matches := matcher(pattern)
		names = slices.DeleteFunc(names, func(name string) bool { return !matches(name) })
	}
	return names, err
}

func matchingRelations(b *session.Browser, database, table *hiveserver.TPatternOrIdentifier) ([]session.Relation, error) {
	databases, err := matchingDatabases(b, database)
	if err != nil {
		return nil, err
	}
	relations, err := b.Relations(databases)
	matches := matcher(table)
	return slices.DeleteFunc(relations, func(r session.Relation) bool { return !matches(r.Name) }), err
}

func (c *caller) GetCatalogs(ctx context.Context, req *hiveserver.TGetCatalogsReq) (*hiveserver.TGetCatalogsResp, error) {
	status, h := c.browse(ctx, req.SessionHandle, hiveserver.TOperationType_GET_CATALOGS, "TABLE_CAT", nil)
	return &hiveserver.TGetCatalogsResp{Status: status, OperationHandle: h}, nil
}

func (c *caller) GetSchemas(ctx context.Context, req *hiveserver.TGetSchemasReq) (*hiveserver.TGetSchemasResp, error) {
	status, h := c.browse(ctx, req.SessionHandle, hiveserver.TOperationType_GET_SCHEMAS, schemaColumns,
		func(b *session.Browser) (records []record, err error) {
			names, err := matchingDatabases(b, req.SchemaName)
			for _, name := range names {
				records = append(records, record{"TABLE_SCHEM": text(name), "TABLE_CATALOG": text("")})
			}
			return records, err
		})
	return &hiveserver.TGetSchemasResp{Status: status, OperationHandle: h}, nil
}

func (c *caller) GetTableTypes(ctx context.Context, req *hiveserver.TGetTableTypesReq) (*hiveserver.TGetTableTypesResp, error) {
	status, h := c.browse(ctx, req.SessionHandle, hiveserver.TOperationType_GET_TABLE_TYPES, "TABLE_TYPE",
		func(*session.Browser) ([]record, error) {
			return []record{{"TABLE_TYPE": text("TABLE")}, {"TABLE_TYPE": text("VIEW")}}, nil
		})
	return &hiveserver.TGetTableTypesResp{Status: status, OperationHandle: h}, nil
}

func (c *caller) GetTables(ctx context.Context, req *hiveserver.TGetTablesReq) (*hiveserver.TGetTablesResp, error) {
	status, h := c.browse(ctx, req.SessionHandle, hiveserver.TOperationType_GET_TABLES, tableColumns,
		func(b *session.Browser) (records []record, err error) {
			relations, err := matchingRelations(b, req.SchemaName, req.TableName)
			for _, r := range relations {
				kind := "TABLE"
				if r.View {
					kind = "VIEW"
				}
				if len(req.TableTypes) == 0 || slices.Contains(req.TableTypes, kind) {
					records = append(records, record{
						"TABLE_CAT": text(""), "TABLE_SCHEM": textOrNull(r.Database), "TABLE_NAME": text(r.Name),
						"TABLE_TYPE": text(kind), "REMARKS": text(r.Comment),
					})
				}
			}
			return records, err
		})
	return &hiveserver.TGetTablesResp{Status: status, OperationHandle: h}, nil
}

func (c *caller) GetColumns(ctx context.Context, req *hiveserver.TGetColumnsReq) (*hiveserver.TGetColumnsResp, error) {
	status, h := c.browse(ctx, req.SessionHandle, hiveserver.TOperationType_GET_COLUMNS, columnColumns,
		func(b *session.Browser) (records []record, err error) {
			relations, err := matchingRelations(b, req.SchemaName, req.TableName)
			matches := matcher(req.ColumnName)
			for _, r := range relations {
				for i, column := range r.Columns {
					if matches(column.Name) {
						records = append(records, columnRecord(r, i))
					}
				}
			}
			return records, err
		})
	return &hiveserver.TGetColumnsResp{Status: status, OperationHandle: h}, nil
}

var decimalDigits = map[types.Kind]int{
	types.KindBoolean: 0, types.KindInt: 0, types.KindFloat: 7, types.KindDouble: 15, types.KindTimestamp: 6, types.KindTimestampNTZ: 6,
}

func columnRecord(relation session.Relation, i int) record {
	column := relation.Columns[i]
	t, wire := column.Type, wireTypeOf(column.Type)
	r := record{
		"TABLE_SCHEM": textOrNull(relation.Database), "TABLE_NAME": text(relation.Name), "COLUMN_NAME": text(column.Name),
		"DATA_TYPE": number(wire.jdbc), "TYPE_NAME": text(t.String()), "REMARKS": text(column.Comment),
		"ORDINAL_POSITION": number(i + 1), "NULLABLE": number(1), "IS_NULLABLE": text("YES"), "IS_AUTO_INCREMENT": text("NO"),
	}
	if column.NotNull {
		r["NULLABLE"], r["IS_NULLABLE"] = number(0), text("NO")
	}
	if wire.size > 0 {
		r["COLUMN_SIZE"] = number(wire.size)
	}
	if digits, ok := decimalDigits[t.Kind]; ok {
		r["DECIMAL_DIGITS"] = number(digits)
	}
	if t.Kind == types.KindDecimal {
		r["COLUMN_SIZE"], r["DECIMAL_DIGITS"] = number(t.Precision), number(t.Scale)
	}
	if t.IsNumeric() {
		r["NUM_PREC_RADIX"] = number(10)
	}
	return r
}

func (c *caller) GetFunctions(ctx context.Context, req *hiveserver.TGetFunctionsReq) (*hiveserver.TGetFunctionsResp, error) {
	status, h := c.browse(ctx, req.SessionHandle, hiveserver.TOperationType_GET_FUNCTIONS, functionColumns,
		func(b *session.Browser) (records []record, err error) {
			databases, err := matchingDatabases(b, req.SchemaName)
			if err != nil {
				return nil, err
			}
			functions, err := b.Functions(databases)
			matches := matcher(&req.FunctionName)
			for _, f := range functions {
				if matches(f.Name) {
					records = append(records, record{
						"FUNCTION_CAT": text(""), "FUNCTION_SCHEM": text(f.Database), "FUNCTION_NAME": text(f.Name),
						"REMARKS": text("Usage: " + f.Usage), "FUNCTION_TYPE": number(0), "SPECIFIC_NAME": text(f.Name),
					})
				}
			}
			return records, err
		})
	return &hiveserver.TGetFunctionsResp{Status: status, OperationHandle: h}, nil
}

var listedTypes = []*types.Type{
	types.Void, types.Boolean, types.String, types.Binary, types.TinyInt, types.SmallInt, types.Int, types.BigInt,
	types.Float, types.Double, {Kind: types.KindDecimal}, types.Date, types.Timestamp, {Kind: types.KindArray},
	{Kind: types.KindMap}, {Kind: types.KindStruct}, {Kind: types.KindString, Bound: types.Char},
	{Kind: types.KindString, Bound: types.Varchar}, types.YearMonth, types.DayTime,
}

func typeRecord(t *types.Type) record {
	wire := wireTypeOf(t)
	r := record{
		"TYPE_NAME": text(strings.TrimSuffix(wire.id.String(), "_TYPE")), "DATA_TYPE": number(wire.jdbc), "NULLABLE": number(1),
		"CASE_SENSITIVE": flag(t == types.String), "SEARCHABLE": number(3), "UNSIGNED_ATTRIBUTE": flag(!t.IsNumeric()),
		"FIXED_PREC_SCALE": flag(false), "AUTO_INCREMENT": flag(false), "MINIMUM_SCALE": number(0), "MAXIMUM_SCALE": number(0),
	}
	switch {
	case t == types.Void:
		r["TYPE_NAME"] = text("VOID")
	case t.IsNested():
		r["SEARCHABLE"] = number(0)
	case t.IsNumeric():
		r["PRECISION"], r["NUM_PREC_RADIX"] = number(wire.size), number(10)
	}
	return r
}

func (c *caller) GetTypeInfo(ctx context.Context, req *hiveserver.TGetTypeInfoReq) (*hiveserver.TGetTypeInfoResp, error) {
	status, h := c.browse(ctx, req.SessionHandle, hiveserver.TOperationType_GET_TYPE_INFO, typeColumns,
		func(*session.Browser) (records []record, err error) {
			for _, t := range listedTypes {
				records = append(records, typeRecord(t))
			}
			return records, nil
		})
	return &hiveserver.TGetTypeInfoResp{Status: status, OperationHandle: h}, nil
}

// Tables have no keys.

func (c *caller) GetPrimaryKeys(ctx context.Context, req *hiveserver.TGetPrimaryKeysReq) (*hiveserver.TGetPrimaryKeysResp, error) {
	status, h := c.browse(ctx, req.SessionHandle, hiveserver.TOperationType_GET_FUNCTIONS, primaryKeyColumns, nil)
	return &hiveserver.TGetPrimaryKeysResp{Status: status, OperationHandle: h}, nil
}

func (c *caller) GetCrossReference(ctx context.Context, req *hiveserver.TGetCrossReferenceReq) (*hiveserver.TGetCrossReferenceResp, error) {
	status, h := c.browse(ctx, req.SessionHandle, hiveserver.TOperationType_GET_FUNCTIONS, foreignKeyColumns, nil)
	return &hiveserver.TGetCrossReferenceResp{Status: status, OperationHandle: h}, nil
}
