package tasks

import "sync"

// Each calls work for every item, at most limit at a time, and waits. A limit of zero means none.
func Each[T any](limit int, items []T, work func(int, T)) {
	if limit <= 0 {
		limit = len(items)
	}
	slots := make(chan struct{}, limit)
	var wg sync.WaitGroup
	for i, item := range items {
		slots <- struct{}{}
		wg.Go(func() {
			defer func() { <-slots }()
			work(i, item)
		})
	}
	wg.Wait()
}
