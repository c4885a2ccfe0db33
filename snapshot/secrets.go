package snapshot

import (
	"slices"
	"strings"
)

// hidden stands for a secret.
const hidden = "******"

// Shown returns an option's value for people to see: hidden, if it is a credential or a URL that holds one.
func (o Options) Shown(key string) string {
	value := o[key]
	if value != "" && (namesSecret(key) || carriesSecret(value)) {
		return hidden
	}
	return value
}

// ShownAll is [Options.Shown] for every option.
func (o Options) ShownAll() Options {
	shown := make(Options, len(o))
	for key := range o {
		shown[key] = o.Shown(key)
	}
	return shown
}

func mentionsSecret(text string) bool {
	letters := strings.NewReplacer(".", "", "-", "", "_", "").Replace(strings.ToLower(text))
	return slices.ContainsFunc(
		strings.Fields("secret password passwd pwd token credential accesskey accountkey apikey privatekey encryptionkey authorization azuresas"),
		func(word string) bool { return strings.Contains(letters, word) })
}

// namesSecret passes over the options that have a column's name in theirs.
func namesSecret(key string) bool {
	ofColumn := strings.HasPrefix(key, "fields.") || strings.HasPrefix(key, "file-index.") || strings.HasPrefix(key, "parquet.") && strings.Contains(key, "#")
	return !ofColumn && mentionsSecret(key)
}

func carriesSecret(value string) bool {
	_, rest, isURL := strings.Cut(value, "://")
	if !isURL {
		return false
	}
	user, _, hasUser := strings.Cut(rest, "@")
	parameters := strings.IndexAny(rest, "?;")
	return hasUser && strings.Contains(user, ":") || parameters >= 0 && (mentionsSecret(rest[parameters:]) || strings.Contains(rest, "sig="))
}
