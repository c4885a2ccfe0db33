// Package fault turns a panic into an error, so that a bug fails one query and not the process.
// It also marks the errors of features that Tarn lacks.
package fault

import (
	"fmt"
	"runtime"
	"strings"
)

// Recover must be deferred. It sets *err if the goroutine is panicking.
func Recover(err *error) {
	if problem := recover(); problem != nil {
		*err = fmt.Errorf("internal error in %s: %v", origin(), problem)
	}
}

// origin names the first function below the runtime's own frames.
func origin() string {
	var callers [16]uintptr
	frames := runtime.CallersFrames(callers[:runtime.Callers(3, callers[:])])
	for {
		frame, more := frames.Next()
		if !more || !strings.HasPrefix(frame.Function, "runtime.") {
			return fmt.Sprintf("%s, line %d", frame.Function[strings.LastIndex(frame.Function, "/")+1:], frame.Line)
		}
	}
}
