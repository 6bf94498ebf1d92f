// Package compat has no code. Its text files record, one fact a line, what every
// later release must keep, and its tests fail when a fact no longer holds.
// See "Upgrading" in docs/operating.md, and "Changing a format" in CONTRIBUTING.md.
package compat
