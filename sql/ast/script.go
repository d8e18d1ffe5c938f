package ast

// Script is a statement of the form BEGIN ... END.
type Script struct{ Body *Block }

// Refused is a statement within a script that raises Err if it is reached.
type Refused struct{ Err error }

// Step is one statement of a script.
type Step interface{ step() }

// Do is an ordinary statement as a step. If it is Late, its Text is parsed each time that the step is reached.
type Do struct {
	Statement Statement
	Text      string
	Late      bool
}

// Unparsed is an expression or a query of a script whose IDENTIFIER() depends on variables, and so is read late.
type Unparsed struct {
	At
	Text string
}

func (*Unparsed) expr()  {}
func (*Unparsed) query() {}

// Block is BEGIN ... END, the scope of the variables and handlers that it declares. Labels are in lower case.
type Block struct {
	Label     string
	Variables []*DeclareVariable
	Handlers  []Handler
	Steps     []Step
}

// Handler runs in place of the rest of its block, after an error that it names.
type Handler struct {
	Classes     []string // with or without a subclass
	States      []string
	AnyError    bool // SQLEXCEPTION
	AnyNotFound bool // NOT FOUND
	Body        Step
}

// Branch is one arm of IF or CASE. ELSE has no Cond.
type Branch struct {
	Cond  Expr
	Steps []Step
}

// Choice is IF or CASE. With a Subject, each Cond is a value to compare with it.
type Choice struct {
	Subject  Expr
	Branches []Branch
}

// Loop is LOOP, WHILE or REPEAT.
type Loop struct {
	Label        string
	While, Until Expr // either or both may be nil
	Steps        []Step
}

// For runs its steps once for each row of a query, whose columns are variables that Name may qualify.
type For struct {
	Label, Name string
	Query       Query
	Steps       []Step
}

// Jump is LEAVE or ITERATE.
type Jump struct {
	Label   string
	Iterate bool
}

func (*Script) statement()  {}
func (*Refused) statement() {}

func (*Do) step()     {}
func (*Block) step()  {}
func (*Choice) step() {}
func (*Loop) step()   {}
func (*For) step()    {}
func (*Jump) step()   {}
