package function

import (
	"bytes"
	"crypto/md5"
	"encoding/hex"
	"errors"
	"strconv"
	"unicode"
	"unicode/utf8"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
)

func concat(k *Kernel) {
	k.fillTexts(func(dst []byte, i int) ([]byte, bool) { return k.join(dst, i, nil, k.args) })
}

func concatWithSeparator(k *Kernel) {
	k.nulls = k.args[0].Nulls
	k.fillTexts(func(dst []byte, i int) ([]byte, bool) { return k.join(dst, i, k.args[0].BytesAt(i), k.args[1:]) })
}

// join appends the parts of a row that are not NULL.
func (k *Kernel) join(dst []byte, row int, separator []byte, parts []*vector.Vector) ([]byte, bool) {
	var before []byte
	start := len(dst)
	for _, part := range parts {
		if part.IsNull(row) {
			continue
		}
		text := part.BytesAt(row)
		if !k.hasRoom(1, len(dst)-start+len(before)+len(text)) {
			return dst, false
		}
		dst, before = append(append(dst, before...), text...), separator
	}
	return dst, true
}

func repeat(k *Kernel) {
	in, counts := k.texts(0), k.ints(1)
	k.fillTexts(func(dst []byte, i int) ([]byte, bool) { return k.appendRepeats(dst, in.at(i), counts[i]), true })
}

func (k *Kernel) appendRepeats(dst, text []byte, count int64) []byte {
	if count > 0 && len(text) > 0 && k.hasRoom(count, len(text)) {
		for range count {
			dst = append(dst, text...)
		}
	}
	return dst
}

// padded is the routine of lpad and rpad.
func padded(k *Kernel) {
	in, lengths, pads, before := k.texts(0), k.ints(1), k.texts(2), k.call.Name == "lpad"
	k.fillTexts(func(dst []byte, i int) ([]byte, bool) {
		text, pad, start := firstChars(in.at(i), lengths[i]), pads.at(i), len(dst)
		missing := lengths[i] - charCount(text)
		switch {
		case lengths[i] < 0 || missing > 0 && len(pad) == 0:
			return dst, lengths[i] >= 0
		case !before:
			dst, text = append(dst, text...), nil
		}
		if missing > 0 {
			chars := charCount(pad)
			dst = append(k.appendRepeats(dst, pad, missing/chars), firstChars(pad, missing%chars)...)
		}
		return append(dst, text...), k.hasRoom(1, len(dst)-start+len(text))
	})
}

func replace(k *Kernel) {
	in, olds, replacements := k.texts(0), k.texts(1), k.texts(2)
	k.fillTexts(func(dst []byte, i int) ([]byte, bool) {
		text, old, start := in.at(i), olds.at(i), len(dst)
		for len(old) > 0 && k.hasRoom(1, len(dst)-start) {
			before, after, found := bytes.Cut(text, old)
			if !found {
				break
			}
			dst, text = append(append(dst, before...), replacements.at(i)...), after
		}
		return append(dst, text...), k.hasRoom(1, len(dst)-start+len(text))
	})
}

// rewritten is the routine of a function of one string.
func rewritten(appendResult func(dst, text []byte) []byte) routine {
	return func(k *Kernel) {
		in := k.texts(0)
		k.fillTexts(func(dst []byte, i int) ([]byte, bool) { return appendResult(dst, in.at(i)), true })
	}
}

func appendLower(dst, text []byte) []byte { return appendRecased(dst, text, 'A', unicode.LowerCase) }

func appendUpper(dst, text []byte) []byte { return appendRecased(dst, text, 'a', unicode.UpperCase) }

// appendRecased changes the case of letters; first is the first ASCII letter that changes. Bytes that are not UTF-8 stay.
func appendRecased(dst, text []byte, first byte, toCase int) []byte {
	for len(text) > 0 {
		r, size := utf8.DecodeRune(text)
		if size == 1 {
			dst = append(dst, text[0]^byte(vector.Bit(text[0]-first < 26))<<5)
		} else {
			dst = utf8.AppendRune(dst, unicode.To(toCase, r))
		}
		text = text[size:]
	}
	return dst
}

func appendReversed(dst, text []byte) []byte {
	for len(text) > 0 {
		last := lastChars(text, 1)
		dst, text = append(dst, last...), text[:len(text)-len(last)]
	}
	return dst
}

func appendMD5(dst, text []byte) []byte {
	sum := md5.Sum(text)
	return hex.AppendEncode(dst, sum[:])
}

func hexType(c *Call) error {
	param := "string"
	if t := c.Args[0].Type; t.IsNumber() || t.Kind == types.Boolean {
		param = "integer"
	}
	c.Args[0].Type, _ = coerce(param, c.Args[0])
	c.Result, c.Fallible = types.Of(types.Varchar), param == "string"
	return nil
}

func hexadecimal(k *Kernel) {
	in := k.args[0]
	k.fillTexts(func(dst []byte, i int) ([]byte, bool) {
		start := len(dst)
		if in.Width != vector.Bytes {
			dst = strconv.AppendUint(dst, in.IntAt(i).Lo, 16)
		} else if k.hasRoom(2, len(in.BytesAt(i))) {
			dst = hex.AppendEncode(dst, in.BytesAt(i))
		}
		return appendUpper(dst[:start], dst[start:]), true
	})
}

func returnsArray(*Call) error {
	return errors.New("split_by_string returns an ARRAY, which is not supported; split_part returns one field")
}

// Version is what version() returns: the MySQL release that Doris gives as its own.
const Version = "5.7.99"

func version(k *Kernel) {
	k.fillTexts(func(dst []byte, _ int) ([]byte, bool) { return append(dst, Version...), true })
}

func database(k *Kernel) {
	name := k.call.Env.Database
	k.fillTexts(func(dst []byte, _ int) ([]byte, bool) { return append(dst, name...), name != "" })
}
