package spec

// Problem is something that is wrong with a running cluster, and how to fix it.
type Problem struct {
	ID      string `json:"id"`
	Message string `json:"message"`
	Fix     string `json:"fix"`
}
