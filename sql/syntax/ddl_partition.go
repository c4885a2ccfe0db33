package syntax

import "math"

func (p *parser) partitioning() *Partitioning {
	partitioning := &Partitioning{Position: p.advance().Position}
	p.expect("BY")
	if partitioning.List = p.accept("LIST"); !partitioning.List && !p.accept("RANGE") {
		p.expected("RANGE or LIST (or write PARTITIONED BY)")
	}
	p.expect("(")
	partitioning.Columns = list(p, func() Name {
		name := p.name("a column name")
		if p.at("(") {
			fail(name, "partitioning by a function is not supported; add a column with its value")
		}
		return name
	})
	p.expect(")")
	p.enclosed(func() {
		if p.at("FROM") {
			partitioning.Partitions = append(partitioning.Partitions, p.partitionSeries())
			return
		}
		p.expect("PARTITION")
		partitioning.Partitions = append(partitioning.Partitions, p.partition())
	})
	return partitioning
}

// partition reads what follows PARTITION.
func (p *parser) partition() Partition {
	part := Partition{IfNotExists: p.ifNotExists(), Name: p.name("a partition's name")}
	if p.at(",", ")") || p.atEnd() {
		p.refuse("a default partition, without VALUES,")
	}
	p.expect("VALUES")
	switch {
	case p.accept("LESS"):
		p.expect("THAN")
		part.To = p.upperBound()
	case p.accept("["):
		part.From = p.tuple()
		p.expect(",")
		part.To = p.upperBound()
		p.expect(")")
	case p.accept("IN"):
		p.expect("(")
		part.Values = list(p, func() []Literal {
			if p.at("(") {
				return p.tuple()
			}
			return []Literal{p.literal("a value")}
		})
		p.expect(")")
	default:
		p.expected("LESS THAN, IN or [")
	}
	if p.at("(") {
		part.Options = p.options()
	}
	return part
}

func (p *parser) tuple() []Literal {
	p.expect("(")
	values := list(p, func() Literal {
		if p.at("MAXVALUE") {
			p.refuse("MAXVALUE here, except as the whole of an upper bound,")
		}
		return p.literal("a value")
	})
	p.expect(")")
	return values
}

func (p *parser) upperBound() []Literal {
	switch {
	case p.accept("MAXVALUE"):
	case p.acceptPair("(", "MAXVALUE"):
		for p.accept(",") {
			p.expect("MAXVALUE")
		}
		p.expect(")")
	default:
		return p.tuple()
	}
	return nil
}

func (p *parser) partitionSeries() Partition {
	series := Partition{Name: Name{Position: p.token.Position}}
	p.expect("FROM")
	series.From = p.tuple()
	p.expect("TO")
	series.To = p.tuple()
	p.expect("INTERVAL")
	series.Step = p.typeParameter("a step", 1, math.MaxInt)
	if p.at("YEAR", "MONTH", "WEEK", "DAY", "HOUR") {
		series.Unit = p.advance().key
	}
	return series
}

// addPartitions reads what follows ADD.
func (p *parser) addPartitions() (changes []TableChange) {
	at := p.token.Position
	if p.accept("PARTITIONS") {
		return []TableChange{&AddPartition{at, p.partitionSeries()}}
	}
	for p.atPair("PARTITION", "(") {
		changes = append(changes, &MentionPartition{at, p.partitionValues()})
	}
	if changes != nil {
		return changes
	}
	p.expect("PARTITION")
	part := p.partition()
	if p.at("DISTRIBUTED") {
		part.Distribution, _ = p.distribution()
	}
	if p.accept("PROPERTIES") {
		part.Options = append(part.Options, p.options()...)
	}
	return []TableChange{&AddPartition{at, part}}
}

// dropPartitions reads what follows DROP.
func (p *parser) dropPartitions(table Table, ifExists bool) *DropPartitions {
	drop := &DropPartitions{Table: table, IfExists: ifExists}
	for {
		p.checkListed(len(drop.Values)+len(drop.Names), maxClauses)
		if p.atPair("PARTITION", "(") {
			drop.Values = append(drop.Values, p.partitionValues())
		} else {
			p.expect("PARTITION")
			drop.IfExists = p.ifExists() || drop.IfExists
			drop.Names = append(drop.Names, p.name("a partition's name"))
		}
		if p.accept("FORCE", "PURGE"); !p.accept(",") {
			return drop
		}
		p.accept("DROP")
	}
}
