package storage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go/logging"
	"gocloud.dev/blob"
	"gocloud.dev/blob/s3blob"
	"golang.org/x/sync/semaphore"
)

const (
	maxRequests = 64
	// maxPrefetches leaves some connections to reads that are being waited for.
	maxPrefetches = 56
	defaultRegion = "us-east-1"
)

var errNoCredentials = errors.New("no usable S3 credentials were found; set AWS_ACCESS_KEY_ID and " +
	"AWS_SECRET_ACCESS_KEY, a logged-in AWS_PROFILE, or the options " + accessKeyOption + " and " + secretKeyOption)

// s3Service is an endpoint with its credentials. It is set up by the first request, so local work pays nothing.
type s3Service struct {
	oss                  bool
	sibling              *s3Service            // For the other kind of store.
	transport            func(*http.Transport) // Lets a test dial for itself.
	settings             settings
	tokens               *tokenSource // If not nil, it supplies the settings.
	patience             patience
	requests, prefetches *semaphore.Weighted
	exclusive            sync.Map // From a bucket to whether it rejects a second create.

	mu      sync.Mutex
	client  *s3.Client
	inUse   settings // The client's.
	buckets map[string]*s3Bucket
}

type s3Bucket struct {
	*blob.Bucket
	client   *s3.Client
	name     string
	endpoint string // For messages, as in: S3 endpoint https://host
}

func newS3Service(settings settings) *s3Service {
	service := func(oss bool) *s3Service {
		return &s3Service{
			oss: oss, settings: settings, patience: defaultPatience, buckets: map[string]*s3Bucket{},
			requests: semaphore.NewWeighted(maxRequests), prefetches: semaphore.NewWeighted(maxPrefetches),
		}
	}
	s, oss := service(false), service(true)
	s.sibling, oss.sibling = oss, s
	return s
}

func (s *s3Service) bucket(ctx context.Context, name string) (*s3Bucket, error) {
	bucket, client, err := s.openBucket(ctx, name)
	if err != nil {
		return nil, err
	}
	// Credentials are cached, so this is cheap. The cause is left out: it can quote a credential helper's output.
	if _, err := client.Options().Credentials.Retrieve(ctx); err != nil {
		return nil, cmp.Or(ctx.Err(), errNoCredentials)
	}
	return bucket, nil
}

func (s *s3Service) openBucket(ctx context.Context, name string) (_ *s3Bucket, _ *s3.Client, err error) {
	wanted := s.settings
	if s.tokens != nil {
		if wanted, err = s.tokens.current(ctx); err != nil {
			return nil, nil, err
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.client == nil || s.tokens != nil && !maps.Equal(wanted, s.inUse) {
		if s.client, err = s.newClient(ctx, wanted); err != nil {
			return nil, nil, err
		}
		s.inUse = wanted
		clear(s.buckets)
	}
	if s.buckets[name] == nil {
		opened, err := s3blob.OpenBucket(ctx, s.client, name, nil)
		if err != nil {
			return nil, nil, err
		}
		options := s.client.Options()
		endpoint := s.kind() + " endpoint " + cmp.Or(aws.ToString(options.BaseEndpoint), "of AWS region "+options.Region)
		s.buckets[name] = &s3Bucket{Bucket: opened, client: s.client, name: name, endpoint: endpoint}
	}
	return s.buckets[name], s.client, nil
}

func (s *s3Service) httpClient() *awshttp.BuildableClient {
	return awshttp.NewBuildableClient().WithTransportOptions(func(t *http.Transport) {
		if t.MaxIdleConns, t.MaxIdleConnsPerHost = 2*maxRequests, maxRequests; s.transport != nil {
			s.transport(t)
		}
	})
}

// plainRequests turns off what other stores than AWS's lack, such as trailing checksums.
func plainRequests(o *s3.Options) {
	// The SDK cannot retry a body that breaks off, so all retrying is done here.
	o.Retryer, o.RetryMaxAttempts = aws.NopRetryer{}, 0
	o.RequestChecksumCalculation = aws.RequestChecksumCalculationWhenRequired
	o.ContinueHeaderThresholdBytes = -1
	o.ResponseChecksumValidation = aws.ResponseChecksumValidationWhenRequired
}

func (s *s3Service) newClient(ctx context.Context, given settings) (*s3.Client, error) {
	if s.oss {
		return s.newOSSClient(given)
	}
	loaded, err := config.LoadDefaultConfig(ctx, func(o *config.LoadOptions) error {
		o.Region, o.DefaultRegion, o.Logger, o.HTTPClient = given[regionOption], defaultRegion, logging.Nop{}, s.httpClient()
		if given[accessKeyOption] != "" {
			o.Credentials = credentials.NewStaticCredentialsProvider(given[accessKeyOption], given[secretKeyOption], given[sessionTokenOption])
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("the AWS configuration is invalid: %s", oneLine(err.Error()))
	}
	client := s3.NewFromConfig(loaded, plainRequests, func(o *s3.Options) {
		endpoint := cmp.Or(given[endpointOption], aws.ToString(o.BaseEndpoint))
		if endpoint != "" {
			endpoint, err = given.endpointURL(endpoint)
			o.BaseEndpoint = &endpoint
		}
		o.UsePathStyle = given[pathStyleOption] == "true" || given[pathStyleOption] == "" && endpoint != ""
	})
	if err != nil {
		return nil, err
	}
	return client, nil
}
