package storage

import (
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tarnlake/tarn/internal/storage/s3test"
)

type pairs = map[string]string

func TestWaysToConfigureS3(t *testing.T) {
	server, _ := serve(t, pairs{"f": "text"})
	endpoint := server.Options[endpointOption]
	var seen string
	server.Inject(func(s3test.Request) s3test.Fault {
		return func(w http.ResponseWriter, r *http.Request, s3 http.Handler) {
			seen = r.Header.Get("Authorization") + " token=" + r.Header.Get("X-Amz-Security-Token")
			s3.ServeHTTP(w, r)
		}
	})
	profile := filepath.Join(folderOf(t, pairs{
		"config": "[profile lake]\nregion=eu-north-1\naws_access_key_id=dummy\naws_secret_access_key=x\n",
	}), "config")
	for name, c := range map[string]struct {
		options, environment pairs
		want                 string
	}{
		"Paimon's keys, and no region": {
			options: pairs{"s3.endpoint": endpoint, "s3.access-key": "dummy", "s3.secret-key": "x", "s3.path.style.access": "TRUE"},
			want:    "/us-east-1/",
		},
		"Hadoop's keys": {
			options: pairs{
				"fs.s3a.endpoint": strings.TrimPrefix(endpoint, "http://"), "fs.s3a.connection.ssl.enabled": "false",
				"s3a.access.key": " dummy\r", "s3.secret.key": "x", "fs.s3a.endpoint.region": "eu-west-2", "s3.path-style-access": "true",
			},
			want: "/eu-west-2/",
		},
		"a session token": {
			options: pairs{"s3.endpoint": endpoint + "/", "s3.access-key": "dummy", "s3.secret-key": "x", "s3.session.token": "t1"},
			want:    "token=t1",
		},
		"variables": {
			environment: pairs{"AWS_ENDPOINT_URL": endpoint, "AWS_ACCESS_KEY_ID": "dummy", "AWS_SECRET_ACCESS_KEY": "x", "AWS_SESSION_TOKEN": "t2"},
			want:        "token=t2",
		},
		"a profile": {
			environment: pairs{"AWS_ENDPOINT_URL_S3": endpoint, "AWS_CONFIG_FILE": profile, "AWS_PROFILE": "lake"},
			want:        "/eu-north-1/",
		},
		"options before variables": {
			options:     pairs{"s3.endpoint": endpoint, "s3.access-key": "dummy", "s3.secret-key": "x", "s3.region": "eu-west-3"},
			environment: pairs{"AWS_ENDPOINT_URL": endpoint + "/wrong", "AWS_ACCESS_KEY_ID": "wrong", "AWS_SECRET_ACCESS_KEY": "x", "AWS_REGION": "us-west-1"},
			want:        "/eu-west-3/",
		},
	} {
		t.Run(name, func(t *testing.T) {
			for name, value := range c.environment {
				t.Setenv(name, value)
			}
			path := must(Open(t.Context(), strings.Replace(server.URL, "s3:", "s3a:", 1)+"/f", c.options))
			if got, err := path.ReadAll(t.Context()); string(got) != "text" || !strings.Contains(seen, c.want) {
				t.Errorf("got %q, %v, with %s", got, err, seen)
			}
		})
	}
}

func TestACustomEndpointIsAddressedByPath(t *testing.T) {
	for style, want := range map[string]bool{"": true, "true": true, "false": false} {
		client := must(newS3Service(nil).newClient(t.Context(), settings{endpointOption: "localhost:9000", pathStyleOption: style}))
		if got := client.Options(); got.UsePathStyle != want || *got.BaseEndpoint != "https://localhost:9000" {
			t.Errorf("%q: path style is %v at %s", style, got.UsePathStyle, *got.BaseEndpoint)
		}
	}
}

func TestBadOptions(t *testing.T) {
	for want, options := range map[string]pairs{
		`did you mean "s3.secret-key"?`: {"s3.secretkey": "dummy"},
		"the options are s3.endpoint":   {"password": "dummy"},
		"must be true or false":         {"s3.path.style.access": "dummy"},
		"given twice":                   {"s3.secret-key": "dummy1", "fs.s3a.secret.key": "dummy2"},
		"need both":                     {"s3.secret-key": "dummy"},
		"without credentials":           {"s3.endpoint": "http://key:dummy@localhost"},
		"https://host:port":             {"s3.endpoint": "ftp://localhost"},
	} {
		wantError(t, errorOf(Open(t.Context(), "s3://bucket", options)), want)
	}
}

func TestMissingCredentials(t *testing.T) {
	server, _ := serve(t, nil)
	root := must(Open(t.Context(), server.URL, pairs{endpointOption: server.Options[endpointOption]}))
	wantError(t, errorOf(root.List(t.Context())), "no usable S3 credentials", "AWS_ACCESS_KEY_ID")
	if len(server.Requests()) > 0 {
		t.Errorf("sent %v", server.Requests())
	}
}
