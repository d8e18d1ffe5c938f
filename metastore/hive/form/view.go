package form

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	hms "github.com/beltran/gohive/hive_metastore"

	"skep/metastore"
	"skep/sql/ast"
)

const (
	viewPrefix   = "view."
	sparkCatalog = "spark_catalog"
	settingANSI  = "spark.sql.ansi.enabled"
)

// source reads the database and the settings that a view or a function was defined under.
func (p properties) source(text, database string, ansi bool) metastore.Source {
	s := metastore.Source{Text: text, CurrentDatabase: database, Settings: p.within("sqlConfig.")}
	if parts, _ := p.list("catalogAndNamespace.numParts", "catalogAndNamespace.part."); len(parts) > 0 {
		if strings.EqualFold(parts[0], sparkCatalog) {
			parts[0] = ""
		}
		s.CurrentDatabase = metastore.Qualify(parts[0], strings.ToLower(strings.Join(parts[1:], ".")))
	}
	// How its session wrote files has no bearing on a query.
	maps.DeleteFunc(s.Settings, func(key, _ string) bool {
		return strings.HasSuffix(key, "InWrite") || strings.HasSuffix(key, ".writeLegacyFormat")
	})
	s.Settings[settingANSI] = cmp.Or(s.Settings[settingANSI], strconv.FormatBool(ansi))
	return s
}

func (p properties) putSource(prefix string, s metastore.Source) {
	catalog, database := metastore.Unqualify(s.CurrentDatabase)
	parts := []string{cmp.Or(catalog, sparkCatalog)}
	if database != "" {
		parts = append(parts, strings.Split(database, ".")...)
	}
	p.putList(prefix+"catalogAndNamespace.numParts", prefix+"catalogAndNamespace.part.", parts)
	p[prefix+"sqlConfig."+settingANSI] = "true"
	for key, value := range s.Settings {
		p[prefix+"sqlConfig."+key] = value
	}
}

func readView(t *metastore.Table, h *hms.Table) error {
	p := properties(h.Parameters)
	view := p.within(viewPrefix)
	maps.DeleteFunc(t.Properties, func(key, _ string) bool { return strings.HasPrefix(key, viewPrefix) })
	t.Location, t.Statistics = "", nil
	t.View = &metastore.ViewBody{
		// A view that does not say is ANSI only if Spark 4 made it.
		Source:     view.source(cmp.Or(h.ViewExpandedText, h.ViewOriginalText), cmp.Or(view["default.database"], t.Database), strings.HasPrefix(p[keyVersion], "4.")),
		SchemaMode: cmp.Or(view["schemaMode"], string(ast.SchemaBinding)),
	}
	var err error
	if t.Columns, err = p.storedColumns(); len(t.Columns) == 0 && err == nil {
		t.Columns, err = hiveColumns(slices.Concat(h.Sd.Cols, h.PartitionKeys))
	}
	names, whole := view.list("query.out.numCols", "query.out.col.")
	switch {
	case p.isTrue("presto_view"):
		return errors.New("it is a view in the SQL of Presto or Trino")
	case strings.EqualFold(p[keyTableType], "iceberg-view"):
		return errors.New("it is an Iceberg view")
	case !whole || names != nil && len(names) != len(t.Columns):
		return cmp.Or(err, errors.New("its properties view.query.out do not fit its columns"))
	}
	t.View.QueryColumns = names
	return err
}

func writeView(h *hms.Table, t *metastore.Table) {
	p := properties(h.Parameters)
	h.TableType, h.ViewOriginalText, h.ViewExpandedText = VirtualView, t.View.Text, t.View.Text
	h.Sd.SerdeInfo.Parameters["serialization.format"] = "1"
	if hideFromHive(h); hiveHolds(t.Columns) {
		h.Sd.Cols = hiveFields(t.Columns)
	}
	p.putSource(viewPrefix, t.View.Source)
	p.putUnlessEmpty(viewPrefix+"schemaMode", t.View.SchemaMode)
	p.putList(viewPrefix+"query.out.numCols", viewPrefix+"query.out.col.", t.View.QueryColumns)
}
