package catalog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/tarnlake/tarn/internal/doris"
	"github.com/tarnlake/tarn/internal/fault"
	"github.com/tarnlake/tarn/internal/tabledef"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/snapshot"
)

// globalGroupPrefix marks a group that spans databases.
const globalGroupPrefix = "__global__"

// Group is a colocation group: the tables whose colocate_with has one value. Nothing else records it.
type Group struct {
	Database string // Empty for a global group.
	Name     string
	Tables   []Name
	Placement
	// Fault says how a table breaks the agreement, after another engine has changed it.
	Fault string
}

// Placement is what the tables of a group agree on.
type Placement struct {
	Buckets, Replicas int
	Types             []types.Type // Of the bucket key.
	Function          string
}

func placementOf(schema *snapshot.Schema) Placement {
	return Placement{
		Buckets: schema.Options.Int("bucket", -1), Replicas: doris.TableReplicas(schema), Types: schema.Types(schema.BucketKey()),
		Function: strings.ToLower(cmp.Or(schema.Options["bucket-function.type"], "default")),
	}
}

// TypeList spells the types of the bucket key.
func (p Placement) TypeList() string {
	names := make([]string, len(p.Types))
	for i, t := range p.Types {
		names[i] = t.String()
	}
	return strings.Join(names, ", ")
}

// admit returns an error unless a table is placed as its group is.
func (p Placement) admit(schema *snapshot.Schema) error {
	refuse := func(what string, want, got any) error {
		return &tabledef.Fault{Option: doris.GroupOption, Message: fmt.Sprintf(
			"the %s must be %v in the colocation group %q, not %v", what, want, schema.Options[doris.GroupOption], got)}
	}
	alike := func(a, b types.Type) bool { return a.Equal(b) || a.Kind == types.Varchar && b.Kind == types.Varchar }
	switch other := placementOf(schema); {
	case other.Buckets != p.Buckets:
		return refuse("bucket count", p.Buckets, other.Buckets)
	case !slices.EqualFunc(p.Types, other.Types, alike):
		return refuse("types of the bucket columns", "("+p.TypeList()+")", "("+other.TypeList()+")")
	case other.Function != p.Function:
		return refuse("bucket function", p.Function, other.Function)
	case other.Replicas != p.Replicas:
		return refuse("replica count (replication_num)", p.Replicas, other.Replicas)
	}
	if partitioning, _ := doris.PartitioningOf(schema); partitioning != nil {
		for _, partition := range partitioning.Partitions {
			if n, _ := doris.Replicas(partition.Properties); n != 0 && n != p.Replicas {
				return refuse(fmt.Sprintf("replica count (replication_num) of the partition %q", partition.Name), p.Replicas, n)
			}
		}
	}
	return nil
}

// Groups returns the colocation groups of all databases.
func Groups(ctx context.Context, c Catalog) ([]Group, error) {
	members, err := groupMembers(ctx, c, "")
	var groups []Group
	for _, m := range members {
		group := Group{Name: m.schema.Options[doris.GroupOption], Placement: placementOf(m.schema)}
		group.Database = scopeOf(m.name, group.Name)
		at := slices.IndexFunc(groups, func(g Group) bool { return g.Database == group.Database && g.Name == group.Name })
		if at < 0 {
			at, groups = len(groups), append(groups, group)
		}
		groups[at].Tables = append(groups[at].Tables, m.name)
		if err := groups[at].admit(m.schema); err != nil {
			groups[at].Fault = fmt.Sprintf("%s: %v", m.name, err)
		}
	}
	slices.SortFunc(groups, func(a, b Group) int { return cmp.Or(cmp.Compare(a.Database, b.Database), cmp.Compare(a.Name, b.Name)) })
	return groups, err
}

func scopeOf(table Name, group string) (database string) {
	if strings.HasPrefix(group, globalGroupPrefix) {
		return ""
	}
	return table.Database
}

type member struct {
	name   Name
	schema *snapshot.Schema
}

// groupMembers returns the tables of a database, or of all if that is "", that are in any group.
func groupMembers(ctx context.Context, c Catalog, database string) (members []member, err error) {
	databases := []string{database}
	if database == "" {
		if databases, err = c.Databases(ctx); err != nil {
			return nil, err
		}
	}
	for _, database := range databases {
		tables, err := c.Tables(ctx, database)
		if err != nil {
			return nil, err
		}
		for _, table := range tables {
			members = append(members, member{name: Name{database, table}})
		}
	}
	readers, ctx := errgroup.WithContext(ctx)
	readers.SetLimit(parallelChecks)
	for i := range members {
		readers.Go(func() (err error) {
			defer fault.Recover(&err)
			if members[i].schema, _, err = Definition(ctx, c, members[i].name); errors.Is(err, ErrMissing) {
				return nil
			}
			return unlessMissing(err) // The table is being dropped.
		})
	}
	if err := readers.Wait(); err != nil {
		return nil, fmt.Errorf("the colocation groups cannot be read: %w", err)
	}
	return slices.DeleteFunc(members, func(m member) bool { return m.schema == nil || m.schema.Options[doris.GroupOption] == "" }), nil
}

// checkJoin checks a table against the others in its group, if it has one.
func checkJoin(ctx context.Context, c Catalog, name Name, schema *snapshot.Schema) error {
	group := schema.Options[doris.GroupOption]
	if group == "" {
		return nil
	}
	members, err := groupMembers(ctx, c, scopeOf(name, group))
	for _, m := range members {
		if err == nil && m.name != name && m.schema.Options[doris.GroupOption] == group {
			err = placementOf(m.schema).admit(schema)
		}
	}
	return cmp.Or(err, placementOf(schema).admit(schema))
}

// joinsGroup reports whether a draft puts its table in a group that it was not in.
func joinsGroup(draft *tabledef.Draft) bool {
	group := draft.Options[doris.GroupOption]
	return group != "" && group != draft.Before.Options[doris.GroupOption]
}

// checkAltered holds a table to the group that it joins or stays in.
func checkAltered(ctx context.Context, c Catalog, name Name, draft *tabledef.Draft) error {
	if joinsGroup(draft) || draft.Options[doris.GroupOption] == "" {
		return checkJoin(ctx, c, name, draft.Schema)
	}
	return placementOf(draft.Before).admit(draft.Schema)
}
