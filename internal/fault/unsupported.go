package fault

import (
	"errors"
	"fmt"
)

type unsupported struct{ error }

func (unsupported) Is(target error) bool { return target == errors.ErrUnsupported }

// Unsupportedf returns an error that matches [errors.ErrUnsupported]: trying again would not help.
func Unsupportedf(format string, args ...any) error { return unsupported{fmt.Errorf(format, args...)} }
