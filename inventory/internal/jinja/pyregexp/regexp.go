// Package pyregexp runs Python regular expressions on RE2.
package pyregexp

// Cache keeps compiled patterns.
type Cache struct{}
