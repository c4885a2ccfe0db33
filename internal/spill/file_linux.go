package spill

import (
	"os"

	"golang.org/x/sys/unix"
)

// createUnnamed leaves no moment at which a kill would strand a file. Some file systems refuse it.
func createUnnamed(folder string) (*os.File, error) {
	return os.OpenFile(folder, os.O_RDWR|os.O_EXCL|unix.O_TMPFILE, 0o600)
}
