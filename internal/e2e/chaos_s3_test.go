//go:build e2e

package e2e

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httputil"
	"strings"
	"time"

	"filippo.io/age"
)

const backupsKept = 2

func nextUpload(t *trial) string {
	if t.bucket == nil {
		t.bucket = t.startBucket()
		t.logRequestsAsSteps()
	}
	t.etcdctl(mainPort, t.voters(), "put", "upload", t.uploadMarker())
	t.write("vault.txt", "a password")
	return fmt.Sprintf("backup -o s3://backups/prod/ --keep %d --age-recipient %s --keys --vault-password-file vault.txt",
		backupsKept, t.bucket.recipient)
}

func (t *trial) uploadMarker() string { return fmt.Sprint("written-before-upload-", t.number(), ".") }

// logRequestsAsSteps puts a relay before the bucket, which adds each answer to the job's log before it passes it on.
func (t *trial) logRequestsAsSteps() {
	listener, err := t.lab.Listen("127.0.0.1:0")
	t.check(err)
	server := &http.Server{ReadHeaderTimeout: time.Minute, Handler: &httputil.ReverseProxy{
		Rewrite:   func(r *httputil.ProxyRequest) { r.Out.URL.Scheme, r.Out.URL.Host = "http", t.bucket.endpoint },
		Transport: &http.Transport{DialContext: t.lab.DialContext},
		ErrorLog:  log.New(io.Discard, "", 0),
		ModifyResponse: func(r *http.Response) error {
			if w := t.jobLog.Load(); w != nil {
				fmt.Fprintf(*w, "S3: %s %s took=\n", r.Request.Method, r.Request.URL.RequestURI())
			}
			return nil
		},
	}}
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { _ = server.Close() })
	t.env = append(t.env, "AWS_ENDPOINT_URL=http://"+listener.Addr().String())
}

// bucketIsSound opens every snapshot in the bucket with age and etcdutl, and wants the newest to have the last write.
func bucketIsSound(t *trial) {
	identities, err := age.ParseIdentities(strings.NewReader(t.read("key.txt")))
	t.check(err)
	keys := t.bucket.keys()
	var newest []byte
	snapshots := 0
	for _, key := range keys {
		if !strings.HasSuffix(key, ".db.age") {
			continue
		}
		snapshots++
		t.contains(strings.Join(keys, " ")+" ", key+".json ", key+".keys ")
		plain, err := age.Decrypt(strings.NewReader(t.bucket.get(key)), identities...)
		t.check(err)
		newest, err = io.ReadAll(plain)
		t.check(err)
		t.write("opened.db", string(newest))
		t.tool(nil, t.lab.Tool("etcdutl"), "snapshot", "status", "opened.db")
	}
	if snapshots < min(t.number()+1, backupsKept) || snapshots > backupsKept {
		t.Fatalf("the bucket has %d backups: %v", snapshots, keys)
	}
	t.equal("the newest backup has the last write", strings.Contains(string(newest), t.uploadMarker()), true)
}
