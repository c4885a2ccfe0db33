package syntax

// Statement is a pointer to one of the types that have this method.
type Statement interface{ statement() }

func (*Select) statement()        {}
func (*Explain) statement()       {}
func (*Use) statement()           {}
func (*Set) statement()           {}
func (*ShowDatabases) statement() {}
func (*ShowTables) statement()    {}
func (*ShowVariables) statement() {}
func (*Describe) statement()      {}
func (*ShowFunctions) statement() {}

// Explain is EXPLAIN [ANALYZE].
type Explain struct {
	Analyze bool
	Query   *Select
}

// Use chooses the current database. Here and in SHOW, its name may start with a catalog and a dot.
type Use struct{ Database string }

// Set assigns session variables.
type Set struct{ Assignments []Assignment }

// Assignment gives a variable a value.
type Assignment struct {
	Position
	Name  string // In lower case.
	Value Expr   // Nil for DEFAULT. A bare word is a string.
}

// ShowDatabases lists databases. Like is nil without a pattern.
type ShowDatabases struct {
	Catalog string
	Like    *string
}

// ShowTables lists the tables of Database, or of the current one if that is empty.
type ShowTables struct {
	Full     bool
	Database string
	Like     *string
}

// ShowVariables lists session variables.
type ShowVariables struct {
	Global bool
	Like   *string
}

// ShowFunctions lists the built-in functions.
type ShowFunctions struct{ Like *string }

// Describe lists a table's columns.
type Describe struct {
	Full  bool
	Table TableName
	Like  *string
}

// TableName names a table or a view. Catalog and Database are empty for the current ones, and Version for the latest
// snapshot.
type TableName struct {
	Catalog, Database, Name, Version string
	Travel                           Travel
}
