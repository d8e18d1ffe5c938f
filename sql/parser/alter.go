package parser

import (
	"strings"

	"skep/sql/ast"
)

func (p *parser) alter() ast.Statement {
	if p.acceptDatabase() {
		return p.alterDatabase()
	}
	alter := &ast.AlterTable{View: p.expectAny("TABLE", "VIEW") == "VIEW", Name: p.name()}
	switch {
	case p.accept("RENAME", "TO"):
		alter.Change = &ast.Rename{To: p.name()}
	case p.accept("SET", "TBLPROPERTIES"):
		alter.Change = &ast.SetProperties{Properties: p.properties()}
	case p.accept("UNSET", "TBLPROPERTIES"):
		alter.Change = &ast.UnsetProperties{IfExists: p.ifExists(), Keys: enclosed(p, p.propertyKey)}
	case alter.View && p.accept("WITH", "SCHEMA"):
		alter.Change = &ast.SetSchemaMode{Mode: p.schemaMode()}
	case alter.View:
		p.accept("AS")
		query, text := withText(p, p.query)
		alter.Change = &ast.SetViewQuery{Query: query, Text: text}
	case p.accept("RECOVER", "PARTITIONS"):
		return &ast.RepairTable{Table: alter.Name, Add: true}
	case p.accept("DEFAULT", "COLLATION"):
		alter.Change = &ast.SetCollation{Collation: p.collation()}
	case p.accept("CLUSTER", "BY", "NONE"):
		alter.Change = &ast.SetClustering{}
	case p.accept("CLUSTER", "BY"):
		alter.Change = &ast.SetClustering{Columns: enclosed(p, p.name)}
	case p.isAny(0, "ADD", "DROP", "REPLACE") && p.isAny(1, "PARTITION") && p.isAny(2, "FIELD"):
		alter.Change = p.partitionField()
	case p.is("WRITE"), p.isAny(0, "CREATE", "REPLACE", "DROP") && p.isAny(1, "TAG", "BRANCH", "OR"), p.isAny(1, "IDENTIFIER") && p.isAny(2, "FIELDS"):
		p.refuse("changing a table's tags, branches, write order or identifier fields")
	case p.isAny(1, "CONSTRAINT"):
		alter.Change = p.constraint()
	default:
		alter.Change = p.tableChange()
	}
	return alter
}

func (p *parser) alterDatabase() ast.Statement {
	alter := &ast.AlterDatabase{Name: p.name()}
	switch {
	case p.accept("SET", "LOCATION"):
		alter.Location = new(p.str())
	case p.is("DEFAULT", "COLLATION"):
		p.refuse("a database's default collation")
	case p.expectAny("SET", "UNSET") == "SET":
		p.expectAny("DBPROPERTIES", "PROPERTIES")
		alter.Set = p.properties()
	default:
		p.expectAny("DBPROPERTIES", "PROPERTIES")
		alter.Unset = enclosed(p, p.propertyKey)
	}
	return alter
}

func (p *parser) tableChange() ast.Change {
	switch spec := p.fullPartition(); {
	case p.accept("SET", "LOCATION"):
		return &ast.SetLocation{Partition: spec, Location: p.str()}
	case p.accept("SET", "SERDEPROPERTIES"):
		return &ast.SetSerde{Partition: spec, Properties: p.properties()}
	case p.accept("SET", "SERDE"):
		set := &ast.SetSerde{Partition: spec, Serde: p.str()}
		if p.accept("WITH", "SERDEPROPERTIES") {
			set.Properties = p.properties()
		}
		return set
	case p.is("SET", "FILEFORMAT"), p.isAny(0, "TOUCH", "COMPACT", "CONCATENATE", "ARCHIVE", "UNARCHIVE", "EXCHANGE", "CLUSTERED", "SKEWED", "NOT"):
		p.notAllowed("This form of ALTER TABLE")
	case spec != nil:
		p.expect("RENAME", "TO")
		return &ast.RenamePartition{From: spec, To: p.requiredPartition()}
	}
	switch verb := p.expectAny("ADD", "DROP", "REPLACE", "RENAME", "ALTER", "CHANGE"); {
	case verb == "ADD" && !p.isAny(0, "COLUMN", "COLUMNS"):
		return p.addPartitions()
	case verb == "DROP" && !p.isAny(0, "COLUMN", "COLUMNS"):
		return &ast.DropPartitions{IfExists: p.ifExists(), Partitions: list(p, p.requiredPartition), Purge: p.accept("PURGE")}
	case verb == "ALTER" || verb == "CHANGE":
		p.accept("COLUMN")
		return &ast.AlterColumns{Columns: list(p, p.columnChange)}
	default:
		p.expectAny("COLUMN", "COLUMNS")
		return p.columnsChange(verb)
	}
}

func (p *parser) columnsChange(verb string) ast.Change {
	switch verb {
	case "RENAME":
		column := p.name()
		p.expect("TO")
		return &ast.RenameColumn{Column: column, To: p.identifier()}
	case "DROP":
		return &ast.DropColumns{IfExists: p.ifExists(), Columns: maybeEnclosed(p, p.name)}
	}
	return &ast.AddColumns{Replace: verb == "REPLACE", Columns: maybeEnclosed(p, p.newColumn)}
}

func maybeEnclosed[T any](p *parser, item func() T) []T {
	if p.is("(") {
		return enclosed(p, item)
	}
	return list(p, item)
}

func (p *parser) requiredPartition() ast.PartitionSpec {
	spec := p.fullPartition()
	if spec == nil {
		p.unexpected("PARTITION (...)")
	}
	return spec
}

func (p *parser) addPartitions() ast.Change {
	add := &ast.AddPartitions{IfNotExists: p.ifNotExists()}
	for more := true; more; more = p.is("PARTITION") {
		partition := ast.NewPartition{Spec: p.requiredPartition()}
		if p.accept("LOCATION") {
			partition.Location = new(p.str())
		}
		add.Partitions = append(add.Partitions, partition)
	}
	return add
}

func (p *parser) newColumn() ast.NewColumn {
	name := p.name()
	column := ast.NewColumn{Parent: name.Parts[:len(name.Parts)-1]}
	column.Name, column.Type = name.Last(), p.dataType()
	p.columnOptions(&column.ColumnDef, &column.Placement)
	return column
}

func (p *parser) placement() ast.Placement {
	if p.accept("AFTER") {
		return ast.Placement{After: p.identifier()}
	}
	return ast.Placement{First: p.accept("FIRST")}
}

func (p *parser) columnChange() ast.ColumnChange {
	change := ast.ColumnChange{Column: p.name()}
	switch {
	case p.accept("TYPE"):
		change.Type = p.dataType()
	case p.is("COMMENT") && p.isString(1):
		p.at++
		change.Comment = new(p.str())
	case p.isAny(0, "FIRST", "AFTER"):
		change.Placement = p.placement()
	case p.accept("SET", "NOT", "NULL"):
		change.NotNull = new(true)
	case p.accept("DROP", "NOT", "NULL"):
		change.NotNull = new(false)
	case p.accept("SET", "DEFAULT"):
		change.Default = p.source()
	case p.accept("DROP", "DEFAULT"):
		change.DropDefault = true
	default:
		if name := p.identifier(); !strings.EqualFold(name, change.Column.Last()) {
			change.NewName = name
		}
		if change.Type = p.dataType(); p.accept("COMMENT") {
			change.Comment = new(p.str())
		}
		change.Placement = p.placement()
	}
	return change
}

func (p *parser) commentOn() ast.Statement {
	p.expect("ON")
	database := p.acceptDatabase()
	if !database {
		p.expect("TABLE")
	}
	name, comment := p.name(), ""
	if p.expect("IS"); !p.accept("NULL") {
		comment = p.str()
	}
	if database {
		return &ast.AlterDatabase{Name: name, Comment: &comment}
	}
	return &ast.AlterTable{Name: name, Change: &ast.SetComment{Comment: comment}}
}
