package vector

// Append copies all rows of src to the end of v, strings and children included, widening integers as needed.
// v must be new, or have been [Vector.Reset] and only appended to since. It stays flat.
func (v *Vector) Append(src, scratch *Vector) {
	if v.Len == 0 {
		v.Reset(src.Width, 0)
	} else if src.Width > v.Width {
		wider := new(Vector)
		v.As(src.Width, wider)
		v.Width, v.data, v.own.data = wider.Width, wider.data, wider.data
	}
	if v.Width == List {
		src = src.Packed(scratch)
	} else {
		src = src.As(v.Width, scratch)
	}
	start := v.Len
	v.appendNulls(src)
	v.own.data = appendDoubling(v.data, src.data)
	v.data, v.Len, v.magnitude = v.own.data, start+src.Len, 0
	if v.Width == Bytes {
		v.adoptStrings(Values[Span](v)[start:], src.Heap)
	} else if v.Width >= List {
		v.appendNested(src, start)
	}
}

func (v *Vector) appendNulls(src *Vector) {
	switch {
	case src.Nulls != nil:
		v.own.nulls = appendDoubling(v.OwnNulls(), src.Nulls)
	case v.Nulls != nil:
		v.own.nulls = append(v.Nulls, make([]bool, src.Len)...)
	default:
		return
	}
	v.Nulls = v.own.nulls
}

const shortString = 32

func (v *Vector) adoptStrings(spans []Span, from []byte) {
	total := 0
	for _, span := range spans {
		total += span.Len()
	}
	heap := growDoubling(v.Heap, total)
	for i, span := range spans {
		start := len(heap)
		spans[i] = NewSpan(start, span.Len())
		// A short string is copied with what follows it, which needs no call.
		if offset := span.Offset(); span.Len() <= shortString && offset+shortString <= len(from) && start+shortString <= cap(heap) {
			text := [shortString]byte(from[offset:])
			*(*[shortString]byte)(heap[start : start+shortString]) = text
			heap = heap[:start+span.Len()]
		} else {
			heap = append(heap, span.In(from)...)
		}
	}
	v.Heap, v.own.heap = heap, heap
}

// growDoubling avoids append's small steps, which would copy a large column many times over.
func growDoubling[T any](s []T, extra int) []T {
	if len(s)+extra <= cap(s) {
		return s
	}
	return append(make([]T, 0, max(len(s)+extra, 2*len(s), 16)), s...)
}

func appendDoubling[T any](s, more []T) []T { return append(growDoubling(s, len(more)), more...) }
