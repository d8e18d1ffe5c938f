// Package s3 is the file system of Amazon S3, and of stores that speak its protocol.
package s3

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	sdk "github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go/logging"

	"skep/storage"
)

// Config says how to reach a bucket. What it leaves empty comes from the SDK's usual sources.
type Config struct {
	Endpoint, Region                   string
	AccessKey, SecretKey, SessionToken string
	Anonymous, PathStyle               bool
	Attempts                           int
}

// Bucket is a storage.ObjectStore.
type Bucket struct {
	name     string
	client   *sdk.Client
	pageSize int32 // of a listing
}

// Open makes no request.
func Open(ctx context.Context, name string, c Config) (*Bucket, error) {
	transport := awshttp.NewBuildableClient().WithTransportOptions(func(t *http.Transport) {
		t.MaxIdleConnsPerHost, t.ResponseHeaderTimeout = 4*concurrency, stallTimeout
	})
	options := []func(*config.LoadOptions) error{
		config.WithRegion(c.Region), config.WithRetryMaxAttempts(c.Attempts), config.WithHTTPClient(transport), config.WithLogger(logging.Nop{}),
	}
	if c.Anonymous {
		options = append(options, config.WithCredentialsProvider(aws.AnonymousCredentials{}))
	} else if c.AccessKey != "" {
		options = append(options, config.WithCredentialsProvider(credentials.NewStaticCredentialsProvider(c.AccessKey, c.SecretKey, c.SessionToken)))
	}
	loaded, err := config.LoadDefaultConfig(ctx, options...)
	if err != nil {
		return nil, fmt.Errorf("configuring S3: %w", err)
	}
	client := sdk.NewFromConfig(loaded, func(o *sdk.Options) {
		o.Region, o.UsePathStyle = cmp.Or(o.Region, "us-east-1"), c.PathStyle
		if c.Endpoint != "" {
			o.BaseEndpoint = &c.Endpoint
		}
		// Other stores lack the newer checksums, and a range has none.
		o.RequestChecksumCalculation = aws.RequestChecksumCalculationWhenRequired
		o.ResponseChecksumValidation = aws.ResponseChecksumValidationWhenRequired
	})
	return &Bucket{name: name, client: client, pageSize: 1000}, nil
}

// URI always spells the scheme s3a, so that one place has one name.
func (b *Bucket) URI(path string) string { return "s3a://" + b.name + path }

func key(path string) *string { return new(strings.TrimPrefix(path, "/")) }

// folderKey returns what the keys within a folder start with.
func folderKey(path string) string { return strings.TrimPrefix(strings.TrimSuffix(path, "/")+"/", "/") }

// failure gives an error of the SDK the meaning that a file system's would have.
func (b *Bucket) failure(op, path string, err error) error {
	if err == nil {
		return nil
	}
	meaning := storage.ErrUnreachable
	if response, ok := errors.AsType[*awshttp.ResponseError](err); ok {
		switch response.HTTPStatusCode() {
		case http.StatusNotFound:
			meaning = fs.ErrNotExist
		case http.StatusForbidden, http.StatusUnauthorized:
			meaning = fs.ErrPermission
		case http.StatusPreconditionFailed:
			meaning = fs.ErrExist
		case http.StatusMovedPermanently:
			err = fmt.Errorf("the bucket is in another region; set fs.s3a.endpoint.region: %w", err)
		}
	}
	if isCode(err, "NoSuchBucket") {
		meaning = errNoBucket // not an empty table
	}
	return &fs.PathError{Op: op, Path: b.URI(path), Err: fmt.Errorf("%w (%w)", meaning, err)}
}

var errNoBucket = errors.New("there is no such bucket")

func isCode(err error, code string) bool {
	var coded interface{ ErrorCode() string }
	return errors.As(err, &coded) && coded.ErrorCode() == code
}
