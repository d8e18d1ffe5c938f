package session

import (
	"reflect"

	"skep/sql/ast"
)

// rule checks what one kind of statement needs. What a statement's queries read is checked as they are bound.
type rule func(guard, ast.Statement) error

// rules lists every kind of statement. One that is missing is for administrators alone.
var rules = map[reflect.Type]rule{}

func needs[S ast.Statement](check func(guard, S) error) {
	rules[reflect.TypeFor[S]()] = func(g guard, s ast.Statement) error { return check(g, s.(S)) }
}

func anyone[S ast.Statement]() { needs(func(guard, S) error { return nil }) }

func administrators[S ast.Statement](what string) {
	needs(func(g guard, _ S) error { return g.administrator(what) })
}

func init() {
	anyone[*ast.QueryStatement]()
	anyone[*ast.DescribeQuery]()
	needs(func(g guard, s *ast.Explain) error { return g.statement(s.Statement) })

	// These touch only the session.
	anyone[*ast.Use]()
	anyone[*ast.SetCatalog]()
	anyone[*ast.Set]()
	anyone[*ast.Reset]()
	anyone[*ast.SetTimeZone]()
	anyone[*ast.DeclareVariable]()
	anyone[*ast.SetVariable]()
	anyone[*ast.DropVariable]()

	// The statements within these are checked as they run.
	anyone[*ast.ExecuteImmediate]()
	anyone[*ast.Script]()
	anyone[*ast.Refused]()
	anyone[*ast.CallProcedure]() // its table is known only from its arguments

	// These show or reach only what is the user's to see.
	anyone[*ast.ShowCatalogs]()
	anyone[*ast.ShowCurrentDatabase]()
	anyone[*ast.ShowDatabases]()
	anyone[*ast.ShowTables]()
	anyone[*ast.ShowViews]()
	anyone[*ast.ShowGrants]()
	anyone[*ast.ShowRoles]()
	anyone[*ast.KillQuery]()
	anyone[*ast.RefreshPath]()

	needs(func(g guard, s *ast.DescribeDatabase) error { return g.database(toSee, s.Name.Parts...) })
	needs(func(g guard, s *ast.ShowFunctions) error { return g.database(toSee, s.Database.Parts...) })
	needs(func(g guard, s *ast.DescribeFunction) error { return g.function(toSee, s.Name, true) })
	needs(func(g guard, s *ast.RefreshFunction) error { return g.function(toSee, s.Function, true) })
	needs(guard.describeTable)
	needs(guard.showColumns)
	needs(func(g guard, s *ast.ShowProperties) error { return g.table(toSee, s.Table) })
	needs(func(g guard, s *ast.ShowCreateTable) error { return g.table(toSee, s.Table) })
	needs(func(g guard, s *ast.RefreshTable) error { return g.table(toSee, s.Table) })
	needs(func(g guard, s *ast.ShowPartitions) error { return g.table(toSelect, s.Table) })
	needs(func(g guard, s *ast.UncacheTable) error { return g.table(toSelect, s.Table) })
	needs(guard.cacheTable)

	needs(func(g guard, s *ast.Insert) error {
		if s.Replace != nil { // its condition reads the table
			return firstError(g.table(toSelect, s.Table), g.write(s.Table))
		}
		return g.write(s.Table)
	})
	needs(func(g guard, s *ast.TruncateTable) error { return g.write(s.Table) })
	needs(func(g guard, s *ast.ChangeRows) error {
		return firstError(g.table(toSelect, s.Table), g.write(s.Table)) // its condition reads the table
	})
	needs(func(g guard, s *ast.Optimize) error { return g.write(s.Table) })
	needs(func(g guard, s *ast.Vacuum) error { return firstError(g.table(toOwn, s.Table), g.write(s.Table)) })
	needs(func(g guard, s *ast.Restore) error { return firstError(g.table(toOwn, s.Table), g.write(s.Table)) })
	needs(func(g guard, s *ast.DescribeHistory) error { return g.table(toSelect, s.Table) })
	needs(func(g guard, s *ast.DescribeDetail) error { return g.table(toSelect, s.Table) })
	needs(guard.loadData)
	needs(guard.multiInsert)
	needs(guard.insertDirectory)
	needs(func(g guard, s *ast.RepairTable) error { return g.table(toModify, s.Table) })
	needs(func(g guard, s *ast.AnalyzeTable) error { return g.table(toModify, s.Table) })
	needs(func(g guard, s *ast.AnalyzeTables) error { return g.database(toModify, s.Database.Parts...) })

	needs(guard.createDatabase)
	needs(guard.createTable)
	needs(guard.createView)
	needs(guard.createViewUsing)
	needs(guard.createFunction)

	needs(guard.alterDatabase)
	needs(guard.alterTable)
	needs(func(g guard, s *ast.DropDatabase) error { return g.database(toOwn, s.Name.Parts...) })
	needs(func(g guard, s *ast.DropTable) error { return g.table(toOwn, s.Name) })
	needs(guard.dropFunction)
	needs(guard.grant)

	anyone[*ast.Resources]() // which asks for EXECUTE once it is known that there is a cluster

	administrators[*ast.ClearCache]("empty the cache of all users")
	administrators[*ast.CreateRole]("create roles")
	administrators[*ast.DropRole]("drop roles")
	administrators[*ast.GrantRole]("change a role's members")
	// A view would gain the rights of whoever it was given to.
	administrators[*ast.SetOwner]("change an owner")
}
