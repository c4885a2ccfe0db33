package vector

import "unsafe"

// lanes is how many values a kernel in assembly takes at a time.
const lanes = 16

// forAssembly returns the start of values that a kernel for elements of type K can take. It may be empty.
func forAssembly[K, T Integer](values []T) []K {
	if !accelerated || unsafe.Sizeof(K(0)) != unsafe.Sizeof(T(0)) {
		return nil
	}
	return Cast[K](AsBytes(values[:len(values)&^(lanes-1)]))
}
