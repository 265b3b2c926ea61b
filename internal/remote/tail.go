package remote

import (
	"bytes"
	"io"
	"sync"
)

// tail keeps the end of a stream. It is safe for concurrent use.
type tail struct {
	mu   sync.Mutex
	data []byte
}

const tailSize = 16 << 10

func (t *tail) add(p []byte) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.data = append(t.data, p...)
	t.data = t.data[max(0, len(t.data)-tailSize):]
}

func (t *tail) collect(r io.Reader) {
	buffer := make([]byte, 1<<10)
	for {
		n, err := r.Read(buffer)
		t.add(buffer[:n])
		if err != nil {
			return
		}
	}
}

func (t *tail) endsWith(suffix string) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return bytes.HasSuffix(t.data, []byte(suffix))
}

func (t *tail) reset() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.data = nil
}

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return string(t.data)
}
