package spec

// Problem is something in which a live cluster falls short, with what mends it.
type Problem struct {
	ID      string `json:"id"`
	Message string `json:"message"`
	Fix     string `json:"fix"`
}
