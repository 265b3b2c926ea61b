package backup

import (
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/etcdspray/etcdspray/internal/text"
)

// useEnvironment has no AWS setting but those given.
func useEnvironment(t *testing.T, settings ...string) {
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, "")
		}
	}
	for _, setting := range settings {
		name, value, _ := strings.Cut(setting, "=")
		t.Setenv(name, value)
	}
}

func TestS3Settings(t *testing.T) {
	signatures := make(chan string, 1)
	s3 := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		signatures <- r.Header.Get("Authorization") + " " + r.Header.Get("X-Amz-Security-Token")
		w.WriteHeader(http.StatusNotFound)
	}))
	defer s3.Close()
	var asked atomic.Bool
	metadata := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if asked.Store(true); strings.HasSuffix(r.URL.Path, "/role") {
			fmt.Fprint(w, `{"Code": "Success", "AccessKeyID": "machine", "SecretAccessKey": "s", "Expiration": "2999-01-01T00:00:00Z"}`)
		} else {
			fmt.Fprint(w, "role")
		}
	}))
	defer metadata.Close()
	home := t.TempDir()
	t.Setenv("HOME", home)
	if err := os.Mkdir(home+"/.aws", 0o700); err != nil {
		t.Fatal(err)
	}
	write(t, home+"/ca.pem", pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: s3.Certificate().Raw}))
	write(t, home+"/.aws/config", []byte("[default]\nregion = here\n[profile ops]\nregion = there # near\n"+
		"s3 =\n  max_concurrent_requests = 2\n"))
	write(t, home+"/.aws/credentials", []byte("\ufeff[default]\r\naws_access_key_id=ambient\r\naws_secret_access_key=s\r\n"+
		"[ops]\r\naws_access_key_id = ops\r\naws_secret_access_key = s\r\n"))
	write(t, home+"/utf16", must(text.Encode("[default]\naws_access_key_id=wide\naws_secret_access_key=s\n", []byte{0xff, 0xfe})))
	write(t, home+"/broken", []byte("[default]\nswordfish\n"))

	const keys = "AWS_ACCESS_KEY_ID=id AWS_SECRET_ACCESS_KEY=s AWS_REGION=eu "
	for _, c := range []struct {
		env          string
		instanceRole bool
		want         string
	}{
		{"", false, "no credentials"},
		{"AWS_ACCESS_KEY_ID=id AWS_PROFILE=ops", false, "no credentials"},
		{"AWS_PROFILE=absent", false, "no credentials"},
		{keys + "AWS_SESSION_TOKEN=token", false, `Credential=id/\d+/eu/.* token$`},
		{"AWS_PROFILE=ops", false, `Credential=ops/\d+/there/`},
		{"AWS_PROFILE=default AWS_DEFAULT_REGION=eu", false, `Credential=ambient/\d+/eu/`},
		{"AWS_REGION=eu AWS_SHARED_CREDENTIALS_FILE=" + home + "/.aws/credentials", false, "Credential=ambient/"},
		{"AWS_REGION=eu AWS_SHARED_CREDENTIALS_FILE=" + home + "/utf16", false, "Credential=wide/"},
		{"AWS_SHARED_CREDENTIALS_FILE=" + home + "/broken", false, "broken: one of its lines has no =$"},
		{keys + "AWS_CA_BUNDLE=" + home + "/broken", false, "holds no certificate"},
		{keys + "AWS_CA_BUNDLE=", false, "unknown authority"},
		{keys + "AWS_ENDPOINT_URL_S3=localhost:1", false, "must be https://HOST"},
		{"AWS_REGION=eu", true, "Credential=machine/"},
	} {
		useEnvironment(t, strings.Fields(fmt.Sprintf("AWS_ENDPOINT_URL=%s AWS_CA_BUNDLE=%s/ca.pem AWS_EC2_METADATA_SERVICE_ENDPOINT=%s %s",
			s3.URL, home, metadata.URL, c.env))...)
		store, err := StoreOf("s3://backups/a.db", S3Options{InstanceRole: c.instanceRole})
		if err == nil {
			_, err = store.Stat(t.Context(), "s3://backups/a.db")
		}
		got := fmt.Sprint(err)
		if errors.Is(err, fs.ErrNotExist) {
			got = <-signatures
		}
		if !regexp.MustCompile(c.want).MatchString(got) || asked.Load() != c.instanceRole {
			t.Errorf("with %s: got %q, want %q; the metadata service was asked: %t", c.env, got, c.want, asked.Load())
		}
	}
}

func TestBrokenDownloadIsNoDamagedBackup(t *testing.T) {
	data := snapshot(t, 2, 0)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasSuffix(r.URL.Path, ".db") {
			w.WriteHeader(http.StatusNotFound)
			return
		}
		w.Header().Set("Last-Modified", "Fri, 01 Jan 2027 00:00:00 GMT")
		w.Header().Set("Content-Length", fmt.Sprint(len(data)))
		_, _ = w.Write(data[:8192])
	}))
	defer server.Close()
	useEnvironment(t, "AWS_ACCESS_KEY_ID=id", "AWS_SECRET_ACCESS_KEY=s", "AWS_REGION=eu")
	store := must(StoreOf("s3://backups/a.db", S3Options{Endpoint: server.URL}))
	if _, err := Open(t.Context(), store, "s3://backups/a.db", nil); !errors.Is(err, ErrStorage) {
		t.Errorf("got %v", err)
	}
}
