package session

import (
	"cmp"
	"context"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"skep/conf"
	"skep/sql/sqlerr"
	"skep/storage"
	"skep/storage/s3"
)

var bucketName = regexp.MustCompile(`^[a-zA-Z0-9][a-zA-Z0-9._-]{1,254}$`)

// mountObjectStores lets locations name S3's buckets, which the server's settings say how to reach.
func mountObjectStores(settings conf.Settings) {
	var mu sync.Mutex
	buckets := map[string]*s3.Bucket{}
	open := func(name string) (storage.FileSystem, error) {
		if !bucketName.MatchString(name) {
			return nil, sqlerr.PathNotFound.Errorf("An S3 location is written s3a://bucket/folder. Keys belong in the settings %saccess.key and secret.key.", conf.S3)
		}
		mu.Lock()
		defer mu.Unlock()
		if buckets[name] == nil {
			config, err := s3Config(settings, name)
			if err == nil {
				buckets[name], err = s3.Open(context.Background(), name, config)
			}
			if err != nil {
				return nil, err
			}
		}
		return buckets[name], nil
	}
	for _, scheme := range []string{"s3", "s3a", "s3n"} {
		storage.Mount(scheme, open)
	}
}

// s3Config reads Hadoop's settings, of which a bucket's own come first.
func s3Config(settings conf.Settings, bucket string) (s3.Config, error) {
	get := func(name string) string {
		return cmp.Or(settings.Get(conf.S3+"bucket."+bucket+"."+name), settings.Get(conf.S3+name))
	}
	// Going on without these would store data unencrypted, or act under another identity.
	for _, name := range []string{"encryption.algorithm", "server-side-encryption-algorithm", "assumed.role.arn"} {
		if get(name) != "" {
			return s3.Config{}, sqlerr.Unsupported("the setting %s%s; use the bucket's default encryption, or an AWS profile", conf.S3, name)
		}
	}
	config := s3.Config{
		Endpoint: get("endpoint"), Region: get("endpoint.region"),
		AccessKey: get("access.key"), SecretKey: get("secret.key"), SessionToken: get("session.token"),
		Anonymous: strings.Contains(get("aws.credentials.provider"), "Anonymous"), PathStyle: strings.EqualFold(get("path.style.access"), "true"),
	}
	config.Attempts, _ = strconv.Atoi(get("attempts.maximum")) // 0 is the SDK's default
	if config.Endpoint != "" && !strings.Contains(config.Endpoint, "://") {
		scheme := "https://"
		if strings.EqualFold(get("connection.ssl.enabled"), "false") {
			scheme = "http://"
		}
		config.Endpoint = scheme + config.Endpoint
	}
	return config, nil
}
