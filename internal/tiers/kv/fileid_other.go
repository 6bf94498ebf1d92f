//go:build !unix

package kv

import "io/fs"

// A fileID is empty on Windows, which lets nobody replace a file that Pebble has open.
type fileID struct{}

func fileIDOf(fs.FileInfo) fileID { return fileID{} }
