//go:build !amd64

package function

import "github.com/tarnlake/tarn/internal/vector"

var useAVX2 = false

func affineAVX2(_, _ []int64, _, _ int64) int                  { return 0 }
func multiplyAVX2(_, _, _ []int64) int                         { return 0 }
func compareAVX2(_ []int8, _, _ []int32, _ bool, _ int8) int   { return 0 }
func sieveAVX2(rows []int32, _ []vector.Span, _, _ []byte) int { return len(rows) }
