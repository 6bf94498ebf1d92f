package e2e

import "net/url"

func query(page, key, value string) string { return page + "?" + key + "=" + url.QueryEscape(value) }

// A libraryScene is what [stage] has made for the pages of Library and Review.
type libraryScene struct {
	*peer
	write                       func(plain string) string
	source, note, call, variant string
}

func (s libraryScene) pages() map[string]string {
	return map[string]string{
		"review-call": query("review", "id", s.call), "review-claim": query("review", "id", s.variant),
		"memory": "memory", "memory-source": query("memory", "source", s.source), "memory-search": query("memory", "q", s.write("card fees")),
		"block": query("block", "id", s.note), "revoke": query("revoke", "target", s.source),
	}
}
