//go:build e2e

package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"filippo.io/age"
	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
)

// devTool installs one of scripts/ensure-tool's, and gives the path of its program.
func (c *cluster) devTool(name, program string) string {
	root, err := filepath.Abs("../..")
	c.check(err)
	c.tool(nil, root+"/scripts/ensure-tool", name)
	return filepath.Join(root, ".tools", program)
}

// bucket is the bucket "backups" on a SeaweedFS of the scenario's own, at the controller's loopback address.
type bucket struct {
	*cluster
	client   *minio.Client
	endpoint string
	server   *os.Process
	// recipient is the public half of key.txt.
	recipient string
}

func (c *cluster) startBucket() *bucket {
	// SeaweedFS names sockets in /tmp after its ports, so those must differ between labs too.
	port := 10000 + 10*((31*os.Getpid()+slices.Index(c.lab.Hosts, c.hosts[0]))%1000)
	b := &bucket{cluster: c, endpoint: fmt.Sprint("127.0.0.1:", port)}
	c.write("s3/users.json", `{"identities": [{"name": "ops", "actions": ["Admin", "Read", "Write", "List"],
		"credentials": [{"accessKey": "ops", "secretKey": "opensesame"}]}]}`)
	server := c.lab.Command(c.Context(), c.devTool("seaweedfs", "seaweedfs/bin/weed"), strings.Fields(fmt.Sprintf(
		"server -dir . -ip 127.0.0.1 -ip.bind 127.0.0.1 -master.telemetry=false -master.peers none -master.volumeSizeLimitMB 1024 "+
			"-volume.max 50 -s3 -s3.config users.json -s3.port.iceberg 0 -s3.port %d -master.port %d -volume.port %d -filer.port %d",
		port, port+1, port+2, port+3))...)
	server.Dir = c.path("s3")
	c.check(server.Start())
	c.Cleanup(func() { _ = server.Wait() })
	b.server = server.Process

	var err error
	b.client, err = minio.New(b.endpoint, &minio.Options{
		Creds: credentials.NewStaticV4("ops", "opensesame", ""), Transport: &http.Transport{DialContext: c.lab.DialContext}, MaxRetries: 1,
	})
	c.check(err)
	c.eventually("S3 stores an object", func() bool {
		_ = b.client.MakeBucket(c.Context(), "backups", minio.MakeBucketOptions{})
		return b.tryPut("ready", strings.Repeat("x", 1<<20)) == nil
	})
	c.env = []string{"AWS_ENDPOINT_URL=http://" + b.endpoint, "AWS_ACCESS_KEY_ID=ops", "AWS_SECRET_ACCESS_KEY=opensesame"}

	identity, err := age.GenerateX25519Identity()
	c.check(err)
	c.write("key.txt", identity.String()+"\n")
	b.recipient = identity.Recipient().String()
	return b
}

func (b *bucket) tryPut(key, content string) error {
	_, err := b.client.PutObject(b.Context(), "backups", key, strings.NewReader(content), int64(len(content)), minio.PutObjectOptions{})
	return err
}

func (b *bucket) get(key string) string {
	b.check(b.client.FGetObject(b.Context(), "backups", key, b.path("object"), minio.GetObjectOptions{}))
	return b.read("object")
}

// keys lists the folder that the scenarios back up to.
func (b *bucket) keys() (keys []string) {
	for object := range b.client.ListObjectsIter(b.Context(), "backups", minio.ListObjectsOptions{Prefix: "prod", Recursive: true}) {
		b.check(object.Err)
		keys = append(keys, object.Key)
	}
	slices.Sort(keys)
	return keys
}

func (b *bucket) unfinishedUploads() (n int) {
	for upload := range b.client.ListIncompleteUploads(b.Context(), "backups", "", true) {
		b.check(upload.Err)
		n++
	}
	return n
}

type savedBackup struct {
	File     string
	Revision int64
	Pruned   []string
}

func (b *bucket) backUp(flags string) savedBackup {
	b.Helper()
	return decode[savedBackup](b.cluster, b.ok("backup --format json "+flags).stdout)
}

func (b *bucket) newest(folder string) string {
	all := decode[struct{ Backups []savedBackup }](b.cluster, b.ok("backup list --format json "+folder).stdout).Backups
	return all[len(all)-1].File
}

// whileFrozen has the server take connections, and answer none.
func (b *bucket) whileFrozen(do func()) {
	b.check(b.server.Signal(syscall.SIGSTOP))
	defer func() { b.check(b.server.Signal(syscall.SIGCONT)) }()
	do()
}

// failsWith expects one JSON document, with an error.
func (c *cluster) failsWith(exit int, code, args string, says ...string) {
	c.Helper()
	failure := decode[struct {
		Error struct{ Code, Message string }
	}](c, c.exits(exit, args+" --format json").stdout).Error
	c.equal("the error's code", failure.Code, code)
	c.contains(failure.Message, says...)
}
