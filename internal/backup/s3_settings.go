package backup

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
	"github.com/minio/minio-go/v7/pkg/s3utils"
	"gopkg.in/ini.v1"

	"github.com/etcdspray/etcdspray/internal/text"
)

// S3Options are what the environment's AWS settings cannot say, or are overruled by.
type S3Options struct {
	Endpoint string
	// InstanceRole lets the machine's own role serve: a web identity, a container's, or the metadata service's.
	InstanceRole bool
}

const amazon = "https://s3.amazonaws.com"

// StoreOf gives the store that has a name. It contacts no server.
func StoreOf(name string, o S3Options) (Store, error) {
	if !IsS3(name) {
		return Disk, nil
	}
	if bucket, _ := splitS3(name); s3utils.CheckValidBucketName(bucket) != nil {
		return nil, fmt.Errorf("%s has no valid bucket name; write s3://BUCKET/PREFIX", name)
	}
	profile, err := readProfile()
	if err != nil {
		return nil, err
	}
	setting := func(key string) string { return cmp.Or(os.Getenv("AWS_"+strings.ToUpper(key)), profile[key]) }
	endpoint, err := parseEndpoint(cmp.Or(o.Endpoint, os.Getenv("AWS_ENDPOINT_URL_S3"), setting("endpoint_url"), amazon))
	if err != nil {
		return nil, err
	}
	options := &minio.Options{
		Secure: endpoint.Scheme == "https", MaxRetries: 5,
		Region: cmp.Or(os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION"), profile["region"]),
	}
	if options.Creds, err = o.credentials(profile); err != nil {
		return nil, err
	}
	if options.Transport, err = newTransport(setting("ca_bundle")); err != nil {
		return nil, err
	}
	client, err := minio.New(endpoint.Host, options)
	return s3{client}, err
}

func parseEndpoint(endpoint string) (*url.URL, error) {
	u, err := url.Parse(endpoint)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || u.User != nil || strings.Trim(u.Path, "/") != "" {
		return nil, errors.New("the S3 endpoint must be https://HOST[:PORT] or http://HOST[:PORT], with no login and no path")
	}
	return u, nil
}

// readProfile reads AWS's two files, but only if a variable points to them: what merely lies in a home is not used.
func readProfile() (map[string]string, error) {
	name, config, shared := os.Getenv("AWS_PROFILE"), os.Getenv("AWS_CONFIG_FILE"), os.Getenv("AWS_SHARED_CREDENTIALS_FILE")
	if name != "" {
		home, _ := os.UserHomeDir()
		config, shared = cmp.Or(config, filepath.Join(home, ".aws/config")), cmp.Or(shared, filepath.Join(home, ".aws/credentials"))
	}
	name = cmp.Or(name, "default")
	profile := map[string]string{}
	for _, path := range []string{config, shared} {
		file, err := readINI(path)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		maps.Copy(profile, file.Section("profile "+name).KeysHash())
		maps.Copy(profile, file.Section(name).KeysHash())
	}
	return profile, nil
}

func readINI(path string) (*ini.File, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	content, err := text.Decode(data)
	if err != nil {
		return nil, err
	}
	file, err := ini.LoadSources(ini.LoadOptions{AllowNestedValues: true, SpaceBeforeInlineComment: true}, []byte(content))
	if ini.IsErrDelimiterNotFound(err) {
		// The library would quote the line, which may be a key.
		err = errors.New("one of its lines has no =")
	}
	return file, err
}

func (o S3Options) credentials(profile map[string]string) (*credentials.Credentials, error) {
	id, secret := os.Getenv("AWS_ACCESS_KEY_ID"), os.Getenv("AWS_SECRET_ACCESS_KEY")
	switch {
	case o.InstanceRole:
		return credentials.NewIAM(os.Getenv("AWS_EC2_METADATA_SERVICE_ENDPOINT")), nil
	case id != "" && secret != "":
		return credentials.NewStaticV4(id, secret, os.Getenv("AWS_SESSION_TOKEN")), nil
	case id == "" && secret == "" && profile["aws_access_key_id"] != "" && profile["aws_secret_access_key"] != "":
		return credentials.NewStaticV4(profile["aws_access_key_id"], profile["aws_secret_access_key"], profile["aws_session_token"]), nil
	}
	return nil, errors.New("there are no credentials for S3; set both AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, " +
		"set AWS_PROFILE to a profile that has both, or pass --s3-instance-role")
}

func newTransport(caBundle string) (*http.Transport, error) {
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, DialContext: dial, MaxIdleConnsPerHost: 16, DisableCompression: true}
	if caBundle == "" {
		return transport, nil
	}
	pem, err := os.ReadFile(caBundle)
	if err != nil {
		return nil, fmt.Errorf("AWS_CA_BUNDLE: %w", err)
	}
	transport.TLSClientConfig = &tls.Config{RootCAs: x509.NewCertPool()}
	if !transport.TLSClientConfig.RootCAs.AppendCertsFromPEM(pem) {
		return nil, fmt.Errorf("AWS_CA_BUNDLE: %s holds no certificate in PEM", caBundle)
	}
	return transport, nil
}

func dial(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := (&net.Dialer{Timeout: 10 * time.Second}).DialContext(ctx, network, address)
	return watchedConn{conn}, err
}

// watchedConn fails once nothing has passed for a minute, so that a job which nobody watches ends.
type watchedConn struct{ net.Conn }

func (c watchedConn) Read(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(time.Minute))
	return c.Conn.Read(p)
}

func (c watchedConn) Write(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(time.Minute))
	return c.Conn.Write(p)
}
