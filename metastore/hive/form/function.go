package form

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	hms "github.com/beltran/gohive/hive_metastore"

	"skep/metastore"
	"skep/sql/ast"
	"skep/sql/parser"
	"skep/sql/types"
)

// sqlFunction is the class that Spark gives a function in SQL, and starts the keys of its properties.
// Those are one JSON object, cut into resources that each begin with a number of three digits.
const (
	sqlFunction = "sqlFunction."
	numberWidth = 3
)

// Function reads a function. One in SQL that Skep cannot parse stays a class with resources.
func Function(h *hms.Function) *metastore.Function {
	f := &metastore.Function{Database: strings.ToLower(h.DbName), Name: strings.ToLower(h.FunctionName), Owner: h.OwnerName}
	if h.ClassName == sqlFunction && readSQLFunction(f, h.ResourceUris) {
		return f
	}
	f.Class = h.ClassName
	for _, r := range h.ResourceUris {
		f.Resources = append(f.Resources, metastore.Resource{Kind: r.ResourceType.String(), URI: r.URI})
	}
	return f
}

var stringEscapes = strings.NewReplacer(`\`, `\\`, `'`, `\'`)

func stringLiteral(text string) string { return "'" + stringEscapes.Replace(text) + "'" }

func readSQLFunction(f *metastore.Function, resources []*hms.ResourceUri) bool {
	var text strings.Builder
	for _, r := range slices.SortedFunc(slices.Values(resources), func(a, b *hms.ResourceUri) int { return strings.Compare(a.URI, b.URI) }) {
		text.WriteString(r.URI[min(numberWidth, len(r.URI)):])
	}
	var all properties
	if json.Unmarshal([]byte(text.String()), &all) != nil {
		return false
	}
	source := all.source(functionStatement(f.Name, all.within(sqlFunction)), f.Database, true)
	s, err := parseFunction(source)
	if err != nil || s.Returns == nil && s.Columns == nil {
		return false
	}
	if f.Source = source; !s.ReturnsTable {
		f.Result = metastore.Columns([]types.Field{{Type: s.Returns}})
	}
	for _, c := range s.Columns {
		f.Result = append(f.Result, metastore.Column{Field: c.Field})
	}
	return true
}

func functionStatement(name string, p properties) string {
	returns := p["returnType"]
	if p.isTrue("isTableFunc") {
		returns = "TABLE (" + returns + ")"
	}
	text := fmt.Sprintf("CREATE FUNCTION %s(%s) RETURNS %s", types.QuoteIfNeeded(name), p["inputParam"], returns)
	if comment, given := p["comment"]; given {
		text += " COMMENT " + stringLiteral(comment)
	}
	if p["deterministic"] == "false" {
		text += " NOT DETERMINISTIC"
	}
	if p["containsSQL"] == "false" {
		text += " READS SQL DATA"
	}
	return text + " RETURN " + p["expression"] + p["query"]
}

func parseFunction(source metastore.Source) (*ast.CreateFunction, error) {
	p := properties(source.Settings)
	statement, err := parser.Parse(source.Text, parser.Options{
		DoubleQuotedNames: p[settingANSI] != "false" && p.isTrue("spark.sql.ansi.doubleQuotedIdentifiers"),
		KeepEscapes:       p.isTrue("spark.sql.parser.escapedStringLiterals"), BangIsNot: p.isTrue("spark.sql.legacy.bangEqualsNot"),
		TimestampNTZ: strings.EqualFold(p["spark.sql.timestampType"], "TIMESTAMP_NTZ"),
	})
	if s, ok := statement.(*ast.CreateFunction); ok || err != nil {
		return s, err
	}
	return nil, fmt.Errorf("%.40q is no CREATE FUNCTION", source.Text)
}

// HiveFunction writes a function.
func HiveFunction(f *metastore.Function) (*hms.Function, error) {
	h := &hms.Function{
		DbName: f.Database, FunctionName: f.Name, ClassName: f.Class, OwnerName: f.Owner, OwnerType: hms.PrincipalType_USER, FunctionType: hms.FunctionType_JAVA,
	}
	for _, r := range f.Resources {
		kind, err := hms.ResourceTypeFromString(r.Kind)
		if err != nil {
			return nil, fmt.Errorf("the function %s has a resource of the kind %s", f.Name, r.Kind)
		}
		h.ResourceUris = append(h.ResourceUris, &hms.ResourceUri{ResourceType: kind, URI: r.URI})
	}
	if f.Class != "" {
		return h, nil
	}
	s, err := parseFunction(f.Source)
	if err != nil {
		return nil, err
	}
	h.ClassName = sqlFunction
	for i, part := range split(string(jsonOf(functionProperties(f, s))), longestProperty-numberWidth) {
		h.ResourceUris = append(h.ResourceUris, &hms.ResourceUri{ResourceType: hms.ResourceType_FILE, URI: fmt.Sprintf("%0*d%s", numberWidth, i, part)})
	}
	return h, nil
}

func functionProperties(f *metastore.Function, s *ast.CreateFunction) properties {
	p := properties{sqlFunction + "isTableFunc": strconv.FormatBool(s.ReturnsTable)}
	p.putSource("", f.Source)
	p.putUnlessEmpty(sqlFunction+"inputParam", definitions(s.Params))
	var result []ast.ColumnDef
	for _, c := range f.Result {
		result = append(result, ast.ColumnDef{Field: c.Field})
	}
	if p[sqlFunction+"returnType"] = definitions(result); !s.ReturnsTable {
		p[sqlFunction+"returnType"] = f.Result[0].Type.String()
	}
	if s.Query != nil {
		p[sqlFunction+"query"] = s.Text
	} else {
		p[sqlFunction+"expression"] = s.Text
	}
	if s.Comment != nil {
		p[sqlFunction+"comment"] = *s.Comment
	}
	if s.Deterministic != nil {
		p[sqlFunction+"deterministic"] = strconv.FormatBool(*s.Deterministic)
	}
	if s.DataAccess != "" {
		p[sqlFunction+"containsSQL"] = strconv.FormatBool(s.DataAccess == "CONTAINS SQL")
	}
	return p
}

func definitions(columns []ast.ColumnDef) string {
	list := make([]string, len(columns))
	for i, c := range columns {
		if list[i] = types.QuoteIfNeeded(c.Name) + " " + c.Type.String(); c.Default != nil {
			list[i] += " DEFAULT " + c.Default.Text
		}
		if c.Comment != "" {
			list[i] += " COMMENT " + stringLiteral(c.Comment)
		}
	}
	return strings.Join(list, ", ")
}
