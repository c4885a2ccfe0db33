package storage

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"strings"

	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go/logging"
	smithyhttp "github.com/aws/smithy-go/transport/http"
)

// Alibaba's OSS is reached through its S3 interface. These are Paimon's options for it.
const (
	ossEndpointOption = "fs.oss.endpoint"
	ossRegionOption   = "fs.oss.region"
	ossKeyOption      = "fs.oss.accessKeyId"
	ossSecretOption   = "fs.oss.accessKeySecret" //nolint:gosec // The name of an option.
	ossTokenOption    = "fs.oss.securityToken"   //nolint:gosec // The name of an option.
)

// forScheme returns the service of OSS, or else that of S3, with the same options.
func (s *s3Service) forScheme(oss bool) *s3Service {
	if s == nil || s.oss == oss {
		return s
	}
	return s.sibling
}

func (s *s3Service) kind() string {
	if s.oss {
		return "OSS"
	}
	return "S3"
}

// newOSSClient takes nothing from AWS's variables or files: those credentials must not go to another cloud.
func (s *s3Service) newOSSClient(settings settings) (*s3.Client, error) {
	key, secret, token := settings[ossKeyOption], settings[ossSecretOption], settings[ossTokenOption]
	if key == "" {
		key, secret, token = os.Getenv("OSS_ACCESS_KEY_ID"), os.Getenv("OSS_ACCESS_KEY_SECRET"), os.Getenv("OSS_SESSION_TOKEN")
	}
	if key == "" || secret == "" {
		return nil, fmt.Errorf("no OSS credentials were found; set OSS_ACCESS_KEY_ID and OSS_ACCESS_KEY_SECRET, or the options %s and %s",
			ossKeyOption, ossSecretOption)
	}
	endpoint, err := ossEndpoint(settings[ossEndpointOption])
	if err != nil {
		return nil, err
	}
	return s3.New(s3.Options{
		BaseEndpoint: new(endpoint.String()), Region: cmp.Or(settings[ossRegionOption], ossRegion(endpoint.Hostname())),
		Credentials: credentials.NewStaticCredentialsProvider(key, secret, token), HTTPClient: s.httpClient(), Logger: logging.Nop{},
	}, plainRequests), nil
}

func ossEndpoint(option string) (*url.URL, error) {
	text, err := settings{}.endpointURL(option)
	if err != nil {
		return nil, fmt.Errorf("OSS needs the option %s, such as oss-cn-hangzhou.aliyuncs.com, without credentials", ossEndpointOption)
	}
	endpoint, err := url.Parse(text)
	if err == nil && net.ParseIP(endpoint.Hostname()) != nil {
		return nil, errors.New("the OSS endpoint cannot be an IP address, since OSS takes the bucket as a part of the host's name")
	}
	return endpoint, err
}

// ossRegion finds the region in a host such as oss-cn-hangzhou-internal.aliyuncs.com.
func ossRegion(host string) string {
	label, _, _ := strings.Cut(strings.TrimPrefix(host, "s3."), ".")
	return strings.TrimSuffix(strings.TrimPrefix(label, "oss-"), "-internal")
}

// forbidOverwrite stands in for If-None-Match, which OSS refuses on a put.
func forbidOverwrite(o *s3.Options) {
	o.APIOptions = append(o.APIOptions, smithyhttp.SetHeaderValue("x-oss-forbid-overwrite", "true"))
}
