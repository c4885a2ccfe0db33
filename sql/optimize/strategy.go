package optimize

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tarnlake/tarn/scan"
	"github.com/tarnlake/tarn/sql/expr"
	"github.com/tarnlake/tarn/sql/plan"
)

// chooseStrategy takes the hinted strategy if it is legal, and else the best that is.
func (o *optimizer) chooseStrategy(join *plan.Join) {
	switch {
	case len(join.Keys) == 0 && join.In != nil:
		join.Strategy = plan.Broadcast
		return
	case len(join.Keys) == 0:
		join.Strategy, join.Reasons = plan.Broadcast, []string{"nested loop: no equality can be a key"}
		return
	case join.Hint == plan.Shuffle, join.Hint == plan.Broadcast && checkUntracked(join) == nil:
		join.Strategy, join.Reasons = join.Hint, []string{"chosen by the hint"}
		return
	case join.Hint == plan.Broadcast:
		join.Reasons = []string{"hint not followed: " + checkUntracked(join).Error()}
	}
	for _, candidate := range []struct {
		strategy plan.Strategy
		name     string
		check    func(*plan.Join) (plan.Bucketing, error)
	}{
		{plan.Colocate, "colocate", o.checkColocate},
		{plan.BucketShuffle, "bucket shuffle", o.checkBucketShuffle},
		{plan.Broadcast, "broadcast", o.checkBroadcast},
	} {
		buckets, err := candidate.check(join)
		if err == nil {
			join.Strategy, join.Buckets = candidate.strategy, buckets
			return
		}
		join.Reasons = append(join.Reasons, fmt.Sprintf("not %s: %v", candidate.name, err))
	}
	join.Strategy = plan.Shuffle
}

// checkUntracked refuses a join that must remember which rows of its build side have a match.
func checkUntracked(join *plan.Join) error {
	switch {
	case join.Kind.KeepsRight():
		return errors.New("the join keeps unmatched rows of its build side")
	case join.Kind == plan.RightSemi:
		return errors.New("the join gives each row of its build side once")
	}
	return nil
}

func (o *optimizer) checkBroadcast(join *plan.Join) (plan.Bucketing, error) {
	if err := checkUntracked(join); err != nil {
		return plan.Bucketing{}, err
	}
	if o.rowsOf(join.Right) > float64(o.settings.BroadcastRowLimit) {
		return plan.Bucketing{}, errors.New("the build side is estimated above broadcast_row_count_limit")
	}
	return plan.Bucketing{}, nil
}

func (o *optimizer) checkBucketShuffle(join *plan.Join) (plan.Bucketing, error) {
	if !o.settings.BucketShuffle {
		return plan.Bucketing{}, errors.New("enable_bucket_shuffle_join is off")
	}
	left, err := o.bucketsOf(join.Left, "probe")
	if err != nil {
		return plan.Bucketing{}, err
	}
	return left.keyedBy(join, func(int, plan.JoinKey) bool { return true })
}

func (o *optimizer) checkColocate(join *plan.Join) (plan.Bucketing, error) {
	if !o.settings.Colocate {
		return plan.Bucketing{}, errors.New("disable_colocate_plan is on")
	}
	left, err := o.bucketsOf(join.Left, "probe")
	if err != nil {
		return plan.Bucketing{}, err
	}
	right, err := o.bucketsOf(join.Right, "build")
	if err != nil {
		return plan.Bucketing{}, err
	}
	if len(left.Fields) != len(right.Fields) {
		return plan.Bucketing{}, errors.New("the bucket keys differ in length")
	}
	buckets, err := left.keyedBy(join, func(i int, key plan.JoinKey) bool { return right.holds(i, key.Right) })
	if err != nil {
		return buckets, fmt.Errorf("the join keys do not pair the bucket keys of %s and %s", left.table.Name, right.table.Name)
	}
	return buckets, left.checkSameLayout(right)
}

// bucketedInput is an input of a join whose rows arrive in the buckets of a table.
type bucketedInput struct {
	scan.Bucketing
	node  plan.Node
	table plan.Table
}

func (o *optimizer) bucketsOf(node plan.Node, side string) (*bucketedInput, error) {
	source := plan.Source(node)
	if source == nil {
		return nil, fmt.Errorf("the %s side does not keep a table's buckets", side)
	}
	layout, err := o.scans[source.Files].files.Bucketing()
	if err != nil {
		return nil, fmt.Errorf("%s %w", source.Table.Name, err)
	}
	return &bucketedInput{layout, node, source.Table}, nil
}

// holds reports whether e is column i of the bucket key.
func (b *bucketedInput) holds(i int, e *expr.Expr) bool {
	return sourceField(b.node, plainColumn(e), false) == b.Fields[i]
}

// keyedBy finds for each column of the left input's bucket key a join key that is acceptable.
func (b *bucketedInput) keyedBy(join *plan.Join, accept func(column int, key plan.JoinKey) bool) (plan.Bucketing, error) {
	buckets := plan.Bucketing{Count: b.Count, Function: b.Function}
	for i, field := range b.Fields {
		key := slices.IndexFunc(traced(join.Keys), func(key plan.JoinKey) bool {
			return !key.NullSafe && b.holds(i, key.Left) && accept(i, key)
		})
		if key < 0 {
			return buckets, fmt.Errorf("%s is bucketed by %s, which is not a join key", b.table.Name, b.table.Fields[field].Name)
		}
		buckets.Keys = append(buckets.Keys, key)
	}
	return buckets, nil
}

func (b *bucketedInput) checkSameLayout(other *bucketedInput) error {
	if b.Count != other.Count {
		return fmt.Errorf("%s has %d buckets and %s has %d", b.table.Name, b.Count, other.table.Name, other.Count)
	}
	if mine, theirs := b.functionName(), other.functionName(); mine != theirs {
		return fmt.Errorf("the bucket functions are %s and %s", mine, theirs)
	}
	for i, field := range b.Fields {
		// A hash is of the stored bytes, which depend on the type but not on a string's declared length.
		mine, theirs := b.table.Fields[field].Type, other.table.Fields[other.Fields[i]].Type
		if !mine.Equal(theirs) && (!mine.IsString() || !theirs.IsString()) {
			return fmt.Errorf("the bucket keys have the types %s and %s", mine, theirs)
		}
	}
	return nil
}

func (b *bucketedInput) functionName() string { return strings.ToLower(cmp.Or(b.Function, "default")) }
