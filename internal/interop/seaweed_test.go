//go:build external

package interop

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"
)

const (
	accessKey, secretKey = "dummy", "dummydummy"
	identities           = `{"identities": [{"name": "test", "actions": ["Admin", "Read", "Write", "List"],
		"credentials": [{"accessKey": "` + accessKey + `", "secretKey": "` + secretKey + `"}]}]}`
)

// freePorts returns flags that give each name a loopback port of its own, and the first port.
func freePorts(names ...string) (flags []string, first int) {
	for i, name := range names {
		listener := must(net.Listen("tcp", "127.0.0.1:0"))
		defer listener.Close()
		port := listener.Addr().(*net.TCPAddr).Port
		if flags = append(flags, fmt.Sprintf("-%s=%d", name, port)); i == 0 {
			first = port
		}
	}
	return flags, first
}

// startSeaweed runs SeaweedFS on loopback until the test ends, and returns its S3 endpoint.
func startSeaweed(t *testing.T) string {
	dir := t.TempDir()
	check(t, os.WriteFile(filepath.Join(dir, "s3.json"), []byte(identities), 0o600))
	ports, s3Port := freePorts("s3.port", "s3.port.grpc", "master.port", "master.port.grpc",
		"volume.port", "volume.port.grpc", "filer.port", "filer.port.grpc")
	weed := exec.CommandContext(t.Context(), "weed", append([]string{
		"server", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false",
		"-master.volumeSizeLimitMB=64", "-volume.max=32", "-s3", "-s3.port.iceberg=0", "-s3.config=s3.json",
		"-filer.localSocket=filer.sock", "-s3.localSocket=s3.sock",
	}, ports...)...)
	var log bytes.Buffer
	weed.Dir, weed.Stderr = dir, &log
	check(t, weed.Start())
	t.Cleanup(func() {
		if _ = weed.Wait(); t.Failed() {
			t.Logf("SeaweedFS's log ends:\n%s", log.Bytes()[max(0, log.Len()-2000):])
		}
	})
	return fmt.Sprintf("http://127.0.0.1:%d", s3Port)
}

// createBucket makes s3://test, once the server is up.
func createBucket(t *testing.T, endpoint string) *s3.Client {
	client := s3.New(s3.Options{
		BaseEndpoint: &endpoint, Region: "us-east-1", UsePathStyle: true,
		Credentials: credentials.NewStaticCredentialsProvider(accessKey, secretKey, ""),
	})
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	for {
		_, err := client.CreateBucket(ctx, &s3.CreateBucketInput{Bucket: aws.String("test")})
		if err == nil {
			return client
		} else if ctx.Err() != nil {
			t.Fatalf("SeaweedFS did not start: %v", err)
		}
		time.Sleep(200 * time.Millisecond)
	}
}

// upload copies the warehouse to s3://test/lake.
func upload(t *testing.T, endpoint string) {
	client, files := createBucket(t, endpoint), os.DirFS(warehouse)
	check(t, fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			body := bytes.NewReader(must(fs.ReadFile(files, name)))
			_, err = client.PutObject(t.Context(), &s3.PutObjectInput{Bucket: aws.String("test"), Key: aws.String("lake/" + name), Body: body})
		}
		return err
	}))
}

func TestExternalBinaryAgainstSeaweedFS(t *testing.T) {
	endpoint, binary := startSeaweed(t), tarnBinary(t)
	upload(t, endpoint)
	run := func(secret, location, script string) (stdout []byte, stderr string, err error) {
		command := exec.CommandContext(t.Context(), binary, "sql", "-w", location, "--format", "json", script)
		command.Env = []string{
			"TZ=UTC", "AWS_EC2_METADATA_DISABLED=true", "AWS_ENDPOINT_URL=" + endpoint,
			"AWS_ACCESS_KEY_ID=" + accessKey, "AWS_SECRET_ACCESS_KEY=" + secret,
		}
		var messages strings.Builder
		command.Stderr = &messages
		stdout, err = command.Output()
		return stdout, messages.String(), err
	}

	for _, v := range recordedViews() {
		if v.refusal() != "" {
			continue
		}
		if stdout, stderr, err := run(secretKey, "s3://test/lake", "SELECT * FROM "+v.from()); err != nil {
			t.Errorf("%s: %v: %s", v.from(), err, stderr)
		} else if fault := v.difference(table{v.Columns, must(decodeObjects(stdout))}); fault != "" {
			t.Errorf("%s: %s", v.from(), fault)
		}
	}

	for _, c := range []struct{ secret, location, table, want string }{
		{"wrong-secret", "s3://test/lake", "shop.orders", "SignatureDoesNotMatch"},
		{secretKey, "s3a://test/lake", "shop.order", `did you mean "orders"`},
		{secretKey, "s3://test/elsewhere", "shop.orders", "s3://test/elsewhere"},
		{secretKey, "s3://absent/lake", "shop.orders", "absent"},
	} {
		stdout, stderr, err := run(c.secret, c.location, "SELECT * FROM "+c.table)
		if err == nil || len(stdout) > 0 || !strings.Contains(stderr, c.want) || strings.Count(stderr, "\n") > 3 {
			t.Errorf("%s in %s: error %v, output %q, message %q; want one message with %q", c.table, c.location, err, stdout, stderr, c.want)
		}
	}
}
