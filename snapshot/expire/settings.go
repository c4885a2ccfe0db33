package expire

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tarnlake/tarn/snapshot"
)

// settings reads options. A garbled one is an error, as its default could delete what its author meant to keep.
type settings struct {
	p   *pass
	err error
}

func (s *settings) text(key string) string { return strings.TrimSpace(s.p.schema.Options[key]) }

func (s *settings) require(ok bool, key, expected string) {
	if !ok && s.err == nil {
		s.err = s.p.refusef("'%s' = '%s' must be %s", key, s.p.schema.Options[key], expected)
	}
}

func (s *settings) count(key string, fallback int64) int64 {
	if s.text(key) == "" {
		return fallback
	}
	n, err := strconv.ParseInt(s.text(key), 10, 32)
	s.require(err == nil && n > 0, key, "a whole number above 0")
	return n
}

func (s *settings) duration(key string, fallback time.Duration) time.Duration {
	if s.text(key) == "" {
		return fallback
	}
	duration, ok := snapshot.ParseDuration(s.text(key))
	s.require(ok, key, "a duration, such as 7 d")
	return duration
}

// choice returns one of some words, of which the first is the default.
func (s *settings) choice(key string, words ...string) string {
	word := cmp.Or(strings.ToLower(s.text(key)), words[0])
	s.require(slices.Contains(words, word), key, "one of "+strings.Join(words, ", "))
	return word
}
