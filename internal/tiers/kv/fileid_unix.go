//go:build unix

package kv

import (
	"io/fs"
	"syscall"
)

// A fileID tells a file from a copy of it. No other file can take it while this one is open.
type fileID struct{ device, inode uint64 }

// fileIDOf is zero on a simulated disk. os.SameFile does not take Pebble's wrapped FileInfo.
func fileIDOf(info fs.FileInfo) fileID {
	if stat, ok := info.Sys().(*syscall.Stat_t); ok {
		return fileID{uint64(stat.Dev), stat.Ino} //nolint:unconvert // its type differs between systems
	}
	return fileID{}
}
