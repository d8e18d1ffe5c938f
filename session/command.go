package session

import (
	"slices"

	"skep/sql/ast"
	"skep/sql/sqlerr"
)

func (r *run) definition(statement ast.Statement) error {
	switch s := statement.(type) {
	case *ast.CreateDatabase:
		return r.createDatabase(s)
	case *ast.AlterDatabase:
		return r.alterDatabase(s)
	case *ast.DropDatabase:
		return r.dropDatabase(s)
	case *ast.CreateTable:
		return r.createTable(s)
	case *ast.AlterTable:
		return r.alterTable(s)
	case *ast.DropTable:
		return r.dropTable(s)
	case *ast.TruncateTable:
		return r.truncate(s)
	case *ast.RepairTable:
		return r.repair(s)
	case *ast.LoadData:
		return r.loadData(s)
	case *ast.ChangeRows:
		return r.changeRows(s)
	case *ast.Optimize:
		return r.optimizeLake(s)
	case *ast.Vacuum:
		return r.vacuum(s)
	case *ast.CallProcedure:
		return r.callProcedure(s)
	case *ast.Restore:
		return r.restore(s)
	case *ast.CreateView:
		return r.createView(s)
	case *ast.CreateViewUsing:
		return r.createViewUsing(s)
	case *ast.CreateFunction:
		return r.createFunction(s)
	case *ast.DropFunction:
		return r.dropFunction(s)
	case *ast.AnalyzeTable:
		return r.analyzeTable(s)
	case *ast.AnalyzeTables:
		return r.analyzeTables(s)
	case *ast.CacheTable, *ast.UncacheTable, *ast.ClearCache, *ast.RefreshTable, *ast.RefreshFunction, *ast.RefreshPath:
		return r.cacheCommand(s)
	}
	rows, err := r.inspection(statement)
	if err != nil {
		return err
	}
	return r.reply(rows)
}

func (r *run) inspection(statement ast.Statement) (*Rows, error) {
	switch s := statement.(type) {
	case *ast.ShowCatalogs:
		return textColumn("catalog", like(s.Pattern).filter(slices.Sorted(slices.Values(append(r.store().Catalogs(), catalogName))))), nil
	case *ast.ShowCurrentDatabase:
		return newRows("catalog", "namespace").add(catalogOf(r.database), namespaceOf(r.database)), nil
	case *ast.ShowDatabases:
		return r.showDatabases(s)
	case *ast.ShowTables:
		return r.showTables(s)
	case *ast.ShowViews:
		return r.showViews(s)
	case *ast.ShowColumns:
		return r.showColumns(s)
	case *ast.ShowPartitions:
		return r.showPartitions(s)
	case *ast.ShowProperties:
		return r.showProperties(s)
	case *ast.ShowCreateTable:
		return r.showCreateTable(s)
	case *ast.ShowFunctions:
		return r.showFunctions(s)
	case *ast.DescribeDatabase:
		return r.describeDatabase(s)
	case *ast.DescribeTable:
		return r.describeTable(s)
	case *ast.DescribeHistory:
		return r.describeHistory(s)
	case *ast.DescribeDetail:
		return r.describeDetail(s)
	case *ast.DescribeQuery:
		return r.describeQuery(s)
	case *ast.DescribeFunction:
		return r.describeFunction(s)
	}
	return nil, sqlerr.Unsupported("the statement %s", nodeName(statement))
}
