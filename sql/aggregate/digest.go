package aggregate

import (
	"cmp"
	"math"

	"github.com/tarnlake/tarn/internal/sorter"
	"github.com/tarnlake/tarn/internal/vector"
)

const (
	// digestValues is how many values a digest holds exactly, and how many it buffers from then on.
	digestValues = 8192
	// digestCompression is about twice the number of centroids that are kept.
	digestCompression = 2048
)

type centroid struct{ mean, weight float64 }

// digest is Dunning's merging t-digest.
type digest struct {
	centroids []centroid // In order.
	buffer    []float64
}

func (d *digest) size() int64 { return int64(16*cap(d.centroids) + 8*cap(d.buffer)) }

// digests serves percentile_approx.
type digests struct {
	states         []digest
	bytes          int64
	merged, others []centroid
	values         vector.Vector
	orderer        sorter.Orderer
}

func (s *digests) reset() {
	clear(s.states)
	s.states, s.bytes = s.states[:0], 0
}

func (s *digests) size() int64 { return s.bytes + int64(48*cap(s.states)) }

func (s *digests) update(to *targets, args []*vector.Vector) error {
	s.states = extend(s.states, to.count, digest{})
	v := args[0].Flat(&to.scratch)
	groups := to.each(v.Len)
	for i, x := range vector.Values[float64](v) {
		if v.IsNull(i) || math.IsNaN(x) {
			continue
		}
		d := &s.states[groups[i]]
		before := cap(d.buffer)
		d.buffer = append(d.buffer, x)
		if s.bytes += int64(8 * (cap(d.buffer) - before)); len(d.buffer) >= digestValues {
			s.settle(d)
		}
	}
	return nil
}

// settle turns the buffered values into centroids.
func (s *digests) settle(d *digest) {
	s.values.Wrap(vector.Float64, vector.AsBytes(d.buffer))
	s.others = vector.Resize(s.others, len(d.buffer))
	for i, row := range orderOf(&s.orderer, &s.values) {
		s.others[i] = centroid{d.buffer[row], 1}
	}
	d.buffer = d.buffer[:0]
	s.absorb(d, s.others)
}

// absorb adds centroids that are in order.
func (s *digests) absorb(d *digest, others []centroid) {
	own, merged := d.centroids, s.merged[:0]
	for len(own) > 0 && len(others) > 0 {
		if cmp.Less(others[0].mean, own[0].mean) {
			own, others = others, own
		}
		merged, own = append(merged, own[0]), own[1:]
	}
	if s.merged = append(append(merged, own...), others...); len(s.merged) > digestValues {
		s.merged = compress(s.merged)
	}
	s.bytes -= d.size()
	d.centroids = append(d.centroids[:0], s.merged...)
	s.bytes += d.size()
}

func totalWeight(centroids []centroid) (total float64) {
	for _, c := range centroids {
		total += c.weight
	}
	return total
}

// compress joins neighbours, but fewer towards the ends, and never the first or the last.
func compress(centroids []centroid) []centroid {
	total, before, kept := totalWeight(centroids), 0.0, centroids[:1]
	for _, next := range centroids[1:] {
		last := &kept[len(kept)-1]
		weight, gap := last.weight+next.weight, next.mean-last.mean
		if next.mean == last.mean {
			gap = 0 // Infinities too.
		}
		reach := weight * digestCompression / (2 * math.Pi)
		if reach*reach <= before*(total-before-weight) && !math.IsInf(gap, 0) {
			*last = centroid{last.mean + gap*(next.weight/weight), weight}
		} else {
			before, kept = before+last.weight, append(kept, next)
		}
	}
	return kept
}

func (s *digests) partial(out *vector.Vector, groups []int32, count int) {
	s.states = extend(s.states, count, digest{})
	out.Reset(vector.Bytes, len(groups))
	for i, group := range groups {
		s.settle(&s.states[group])
		out.SetBytes(i, memoryOf(s.states[group].centroids))
	}
}

func (s *digests) merge(to *targets, states *vector.Vector) error {
	s.states = extend(s.states, to.count, digest{})
	for i, group := range to.each(states.Len) {
		s.others = vector.Resize(s.others, len(states.BytesAt(i))/16)
		copy(memoryOf(s.others), states.BytesAt(i))
		s.absorb(&s.states[group], s.others)
	}
	return nil
}

func (s *digests) final(r *result, from, to, count int) error {
	s.states = extend(s.states, count, digest{})
	values := r.floats(to - from)
	for i := range values {
		d := &s.states[from+i]
		if s.settle(d); len(d.centroids) == 0 {
			r.out.OwnNulls()[i] = true
		} else {
			values[i] = quantileOf(d.centroids, r.fraction())
		}
	}
	return nil
}

// quantileOf interpolates between the centres of centroids, so it is exact while each holds one value.
func quantileOf(centroids []centroid, fraction float64) float64 {
	target, centre := fraction*(totalWeight(centroids)-1), (centroids[0].weight-1)/2
	for i, next := range centroids[1:] {
		step := (centroids[i].weight + next.weight) / 2
		if target < centre+step {
			return Interpolate(centroids[i].mean, next.mean, max(target-centre, 0)/step)
		}
		centre += step
	}
	return centroids[len(centroids)-1].mean
}
