package backup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"
)

const s3Scheme = "s3://"

// IsS3 reports whether a name is in a bucket.
func IsS3(name string) bool { return strings.HasPrefix(name, s3Scheme) }

func splitS3(name string) (bucket, key string) {
	bucket, key, _ = strings.Cut(strings.TrimPrefix(name, s3Scheme), "/")
	return bucket, key
}

// s3 is the buckets of one server.
type s3 struct{ client *minio.Client }

// s3Error names the server, since the settings that choose it are many.
type s3Error struct {
	server string
	cause  error
}

func (e s3Error) Error() string   { return fmt.Sprintf("S3 at %s: %v", e.server, e.cause) }
func (e s3Error) Unwrap() []error { return []error{ErrStorage, e.cause} }

func (s s3) failure(err error) error {
	switch {
	case err == nil:
		return nil
	case minio.ToErrorResponse(err).Code == minio.NoSuchKey:
		return fs.ErrNotExist
	}
	return s3Error{s.client.EndpointURL().Host, err}
}

func (s s3) Stat(ctx context.Context, name string) (Entry, error) {
	bucket, key := splitS3(name)
	info, err := s.client.StatObject(ctx, bucket, key, minio.StatObjectOptions{})
	return Entry{name, info.Size, info.LastModified}, s.failure(err)
}

func (s s3) Open(ctx context.Context, name string) (io.ReadCloser, error) {
	bucket, key := splitS3(name)
	body, _, _, err := minio.Core{Client: s.client}.GetObject(ctx, bucket, key, minio.GetObjectOptions{})
	return download{body, s}, s.failure(err)
}

// download keeps a broken connection from being taken for a damaged snapshot.
type download struct {
	io.ReadCloser
	from s3
}

func (d download) Read(p []byte) (int, error) {
	n, err := d.ReadCloser.Read(p)
	if !errors.Is(err, io.EOF) {
		err = d.from.failure(err)
	}
	return n, err
}

func (s s3) List(ctx context.Context, folder string) ([]Entry, error) {
	bucket, prefix := splitS3(strings.TrimRight(folder, "/") + "/")
	var entries []Entry
	for object := range s.client.ListObjectsIter(ctx, bucket, minio.ListObjectsOptions{Prefix: prefix}) {
		if object.Err != nil {
			return nil, fmt.Errorf("%s: %w", folder, s.failure(object.Err))
		}
		entries = append(entries, Entry{s3Scheme + bucket + "/" + object.Key, object.Size, object.LastModified})
	}
	return entries, context.Cause(ctx)
}

// errUnfinished stands in for what fill has failed with, which the client might take for the end of the data.
var errUnfinished = errors.New("the upload is unfinished")

// Create uploads in parts, of which it holds one at a time. S3 shows no object until the last has arrived.
func (s s3) Create(ctx context.Context, name string, fill func(io.Writer) error) error {
	bucket, key := splitS3(name)
	r, w := io.Pipe()
	uploaded := make(chan error, 1)
	go func() {
		_, err := s.client.PutObject(ctx, bucket, key, r, -1, minio.PutObjectOptions{PartSize: 16 << 20, SendContentMd5: true})
		r.CloseWithError(errUnfinished)
		uploaded <- err
	}()
	fillErr := fill(w)
	if fillErr != nil {
		w.CloseWithError(errUnfinished)
	}
	_ = w.Close()
	err := <-uploaded
	if ctx.Err() != nil {
		s.abort(context.WithoutCancel(ctx), bucket, key)
	}
	switch {
	case err == nil:
		return fillErr
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.Is(err, errUnfinished):
		return fillErr
	}
	return fmt.Errorf("%s: %w", name, s.failure(err))
}

// abort deletes the parts of an upload. The client does that itself, unless its context has ended.
func (s s3) abort(ctx context.Context, bucket, key string) {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	_ = s.client.RemoveIncompleteUpload(ctx, bucket, key)
}

func (s s3) Remove(ctx context.Context, name string) error {
	bucket, key := splitS3(name)
	if err := s.client.RemoveObject(ctx, bucket, key, minio.RemoveObjectOptions{}); err != nil {
		return fmt.Errorf("deleting %s: %w", name, s.failure(err))
	}
	return nil
}
