package snapshot

import "testing"

func TestOnlySecretsAreHidden(t *testing.T) {
	secret := Options{
		"s3.secret-key": "x", "s3.access.key": "x", "fs.oss.accessKeySecret": "x", "fs.azure.account.key.a": "x", "TOKEN": "x",
		"uri": "jdbc:mysql://db/lake?user=u&password=x", "lock": "postgresql://u:x@db/lake", "hook": "https://db/done?sv=1&sig=x",
	}
	plain := Options{
		"bucket-key": "token", "primary-key": "password", "fields.token.aggregate-function": "max", "file-index.bloom-filter.secret.fpp": "0.1",
		"data-file.external-paths": "s3://bucket/secret", "s3.endpoint": "http://db:9000", "s3.secret-key": "",
	}
	for key := range secret {
		if got := secret.Shown(key); got != hidden {
			t.Errorf("%s is shown as %q", key, got)
		}
	}
	for key, got := range plain.ShownAll() {
		if got != plain[key] {
			t.Errorf("%s is shown as %q", key, got)
		}
	}
}
