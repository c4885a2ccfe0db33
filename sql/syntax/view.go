package syntax

func (*CreateView) statement()     {}
func (*DropView) statement()       {}
func (*ShowCreateView) statement() {}
func (*ShowViews) statement()      {}

// CreateView is CREATE VIEW, or ALTER VIEW, which replaces a view that must exist.
type CreateView struct {
	View                          Table
	OrReplace, IfNotExists, Alter bool
	Columns                       []ViewColumn // Nil if the query names them.
	Comment                       *string
	Query                         *Select
	Text                          string // Query as it was written.
}

// ViewColumn names a column of a view.
type ViewColumn struct {
	Name    Name
	Comment *string
}

// DropView is DROP VIEW.
type DropView struct {
	IfExists bool
	View     Table
}

// ShowCreateView is SHOW CREATE VIEW.
type ShowCreateView struct{ View Table }

// ShowViews lists the views of Database, or of the current one if that is empty.
type ShowViews struct {
	Database string
	Like     *string
}

// view reads what follows CREATE, ALTER or DROP VIEW.
func (p *parser) view(verb string, orReplace bool) Statement {
	if verb == "DROP" {
		return &DropView{IfExists: p.ifExists(), View: p.changeTarget()}
	}
	view := &CreateView{OrReplace: orReplace, Alter: verb == "ALTER"}
	view.IfNotExists = !view.Alter && p.ifNotExists()
	if view.View = p.changeTarget(); view.OrReplace && view.IfNotExists {
		fail(view.View, "a view cannot be created with both OR REPLACE and IF NOT EXISTS")
	}
	if p.at("(") {
		p.enclosed(func() { view.Columns = append(view.Columns, ViewColumn{p.name("a column name"), p.comment()}) })
	}
	view.Comment = p.comment()
	p.expect("AS")
	start := p.token.start
	view.Query = p.outermostQuery()
	view.Text = p.source.text[start:p.recent[0].end]
	if p.parameters > 0 {
		fail(view.Query, "a view cannot have a parameter (?)")
	}
	return view
}
