package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/tarnlake/tarn/internal/memory"
)

const maxScriptBytes = 64 << 20

// readScript returns the SQL of the argument, of -f or of standard input.
func readScript(flags sqlFlags) (script string, err error) {
	name := "standard input"
	switch {
	case flags.text != nil:
		name, script = "the SQL argument", *flags.text
	case flags.file != "" && flags.file != "-":
		name = flags.file
		script, err = readFile(name)
	default:
		if isTerminal(os.Stdin) {
			tell("tarn: ", "reading SQL from the terminal; end it with Ctrl-D")
		}
		script, err = readText(os.Stdin)
	}
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err
	}
	if err == nil {
		err = checkUTF8(script)
	}
	if err != nil {
		return "", fmt.Errorf("cannot read %s: %w", name, err)
	}
	return script, nil
}

func readFile(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	return readText(file)
}

// readText follows a byte-order mark, and makes every line end with LF, inside string literals too.
func readText(r io.Reader) (string, error) {
	var text strings.Builder
	n, err := io.Copy(&text, io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), maxScriptBytes+1))
	if n > maxScriptBytes {
		return "", fmt.Errorf("it is longer than the limit of %s", memory.FormatSize(maxScriptBytes))
	}
	return strings.ReplaceAll(strings.ReplaceAll(text.String(), "\r\n", "\n"), "\r", "\n"), err
}

// checkUTF8 refuses another encoding, whose string literals would silently match nothing.
func checkUTF8(script string) error {
	number := 0
	for line := range strings.Lines(script) {
		if number++; !utf8.ValidString(line) {
			return fmt.Errorf("line %d is not UTF-8; save the text as UTF-8", number)
		}
	}
	return nil
}
