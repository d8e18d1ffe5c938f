// Package s3test starts a throwaway S3 server on loopback for a test, from an installed SeaweedFS.
package s3test

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	sdk "github.com/aws/aws-sdk-go-v2/service/s3"
)

// What the server has.
const (
	Bucket    = "lake"
	AccessKey = "tester"
	SecretKey = "swordfish"
)

const identities = `{"identities": [{"name": "tester", "actions": ["Admin", "Read", "Write", "List"],
	"credentials": [{"accessKey": "` + AccessKey + `", "secretKey": "` + SecretKey + `"}]}]}`

// Isolate keeps the SDK from the machine's own keys, profiles and metadata service.
func Isolate(t testing.TB) {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, "")
		}
	}
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	t.Setenv("AWS_CONFIG_FILE", os.DevNull)
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", os.DevNull)
}

// Start returns the endpoint of a server with an empty Bucket, which ends with the test. Without weed on the PATH
// the test is skipped, or fails if SKEP_REQUIRE_S3 is 1.
func Start(t testing.TB) string {
	t.Helper()
	if _, err := exec.LookPath("weed"); err != nil && os.Getenv("SKEP_REQUIRE_S3") == "1" {
		t.Fatal("SeaweedFS is required and weed is not on the PATH")
	} else if err != nil {
		fmt.Fprintf(os.Stderr, "!!! SKIPPING %s: SeaweedFS is not installed, so S3 is UNTESTED\n", t.Name())
		t.Skip("SeaweedFS is not installed")
	}
	Isolate(t)
	dir := t.TempDir()
	check(t, os.WriteFile(filepath.Join(dir, "s3.json"), []byte(identities), 0o600))
	ports := freePorts(t, 8)
	cmd := exec.Command("weed", "server", "-s3", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-s3.ip.bind=127.0.0.1", "-s3.config=s3.json",
		"-master.telemetry=false", "-master.peers=none", "-master.volumeSizeLimitMB=256", "-volume.max=32", "-volume.minFreeSpace=0", "-s3.port.iceberg=0",
		"-filer.localSocket=filer.sock", "-s3.localSocket=s3.sock")
	for i, part := range []string{"s3", "master", "volume", "filer"} {
		cmd.Args = append(cmd.Args, fmt.Sprintf("-%s.port=%d", part, ports[2*i]), fmt.Sprintf("-%s.port.grpc=%d", part, ports[2*i+1]))
	}
	log, err := os.Create(filepath.Join(dir, "log"))
	check(t, err)
	defer log.Close()
	cmd.Dir, cmd.Stderr, cmd.Env = dir, log, append(os.Environ(), "TMPDIR="+dir)
	check(t, cmd.Start())
	t.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	endpoint := fmt.Sprintf("http://127.0.0.1:%d", ports[0])
	if err := awaitBucket(t, endpoint); err != nil {
		text, _ := os.ReadFile(log.Name())
		t.Fatalf("SeaweedFS did not start: %v\n%s", err, text)
	}
	return endpoint
}

func awaitBucket(t testing.TB, endpoint string) (err error) {
	client := sdk.New(sdk.Options{
		BaseEndpoint: &endpoint, Region: "us-east-1", UsePathStyle: true, Retryer: aws.NopRetryer{},
		Credentials: credentials.NewStaticCredentialsProvider(AccessKey, SecretKey, ""),
	})
	for deadline := time.Now().Add(90 * time.Second); time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
		_, _ = client.CreateBucket(t.Context(), &sdk.CreateBucketInput{Bucket: new(Bucket)}) // the put says whether it is there
		if _, err = client.PutObject(t.Context(), &sdk.PutObjectInput{Bucket: new(Bucket), Key: new(".ready"), Body: strings.NewReader("yes")}); err == nil {
			break
		}
	}
	return err
}

func freePorts(t testing.TB, n int) (ports []int) {
	for range n {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		check(t, err)
		defer listener.Close()
		ports = append(ports, listener.Addr().(*net.TCPAddr).Port)
	}
	return ports
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
