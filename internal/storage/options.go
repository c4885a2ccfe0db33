package storage

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/tarnlake/tarn/internal/suggest"
)

// The options, as Paimon's documentation spells them.
const (
	endpointOption     = "s3.endpoint"
	regionOption       = "s3.region"
	accessKeyOption    = "s3.access-key"
	secretKeyOption    = "s3.secret-key"
	sessionTokenOption = "s3.session-token"
	pathStyleOption    = "s3.path.style.access"
	sslOption          = "s3.connection.ssl.enabled"
)

var optionKeys = []string{
	endpointOption, regionOption, accessKeyOption, secretKeyOption, sessionTokenOption, pathStyleOption, sslOption,
	ossEndpointOption, ossRegionOption, ossKeyOption, ossSecretOption, ossTokenOption,
}

var credentialKeys = [...]struct{ id, secret, token string }{
	{accessKeyOption, secretKeyOption, sessionTokenOption}, {ossKeyOption, ossSecretOption, ossTokenOption},
}

// settings holds the options under their documented keys. What is absent is left to the AWS_* variables.
type settings map[string]string

// documentedKey also accepts Hadoop's prefixes, and dots and dashes for each other.
func documentedKey(key string) (string, bool) {
	dotted := func(s string) string { return strings.ReplaceAll(s, "-", ".") }
	name := dotted(key)
	for _, prefix := range []string{"s3a.", "fs.s3a.", "fs.s3."} {
		if rest, ok := strings.CutPrefix(name, prefix); ok {
			name = "s3." + rest
		}
	}
	switch name {
	case "s3.endpoint.region":
		return regionOption, true
	case "s3.security.token":
		return sessionTokenOption, true
	}
	for _, documented := range optionKeys {
		if strings.EqualFold(dotted(documented), name) {
			return documented, true
		}
	}
	return "", false
}

// parseOptions never puts a value into an error: it may be a secret.
func parseOptions(options map[string]string) (settings, error) {
	s := settings{}
	for _, key := range slices.Sorted(maps.Keys(options)) {
		documented, ok := documentedKey(key)
		if !ok {
			hint := suggest.Hint(key, optionKeys)
			if hint == "" {
				hint = "; the options are " + strings.Join(optionKeys, ", ")
			}
			return nil, fmt.Errorf("unknown storage option %q%s", key, hint)
		}
		value := strings.TrimSpace(options[key])
		if documented == pathStyleOption || documented == sslOption {
			if value = strings.ToLower(value); value != "true" && value != "false" {
				return nil, fmt.Errorf("the option %s must be true or false", key)
			}
		}
		if earlier, ok := s[documented]; ok && earlier != value {
			return nil, fmt.Errorf("the option %s is given twice, with different values", documented)
		}
		s[documented] = value
	}
	for _, keys := range credentialKeys {
		if hasKey := s[keys.id] != ""; hasKey != (s[keys.secret] != "") || !hasKey && s[keys.token] != "" {
			return nil, fmt.Errorf("credentials need both %s and %s", keys.id, keys.secret)
		}
	}
	if s[endpointOption] != "" {
		if _, err := s.endpointURL(s[endpointOption]); err != nil {
			return nil, err
		}
	}
	return s, nil
}

// endpointURL checks an endpoint, and completes a bare host as Hadoop does.
func (s settings) endpointURL(endpoint string) (string, error) {
	switch {
	case strings.Contains(endpoint, "://"):
	case s[sslOption] == "false":
		endpoint = "http://" + endpoint
	default:
		endpoint = "https://" + endpoint
	}
	u, err := url.Parse(endpoint)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || u.User != nil || u.RawQuery != "" {
		return "", errors.New("the S3 endpoint must look like https://host:port, without credentials")
	}
	return u.String(), nil
}
