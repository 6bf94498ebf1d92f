package home

import (
	"compress/gzip"
	"fmt"
	"io"
)

var errSwollen = fmt.Errorf("it unpacks to over %d times its size, which no store does", maxSwell)

// unzip fails before a small file can fill the disk.
func unzip(r io.Reader) (io.Reader, error) {
	packed := &counted{Reader: r}
	unpacked, err := gzip.NewReader(packed)
	return &unzipper{packed, counted{Reader: unpacked}}, err
}

type unzipper struct {
	packed   *counted
	unpacked counted
}

func (u *unzipper) Read(p []byte) (int, error) {
	if u.unpacked.size > swellAllowance+maxSwell*u.packed.size {
		return 0, errSwollen
	}
	return u.unpacked.Read(p)
}

type counted struct {
	io.Reader
	size int64
}

func (c *counted) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	c.size += int64(n)
	return n, err
}
