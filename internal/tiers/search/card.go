package search

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"math/bits"
	"time"
)

// A card is all that an index knows of a document but its terms. It is laid out so that
// bytes compare in the two orders that are needed, which is why time and place run backwards:
//
//	asks (1) · thread (8) · place (8) · time (8) · place (8) · id
//	           └─ in its thread ─┘      └────── in a tie ───────┘
type card []byte

const (
	threadAt = 1
	placeAt  = threadAt + 8
	timeAt   = placeAt + 8
	idAt     = timeAt + 16

	backwards = 1<<63 - 1 // turns the order of signed numbers into the opposite one of unsigned
)

func cardOf(d Document) card {
	c := make(card, placeAt, idAt+len(d.ID))
	if asks(d.Text) {
		c[0] = 1
	}
	if d.Thread != "" {
		name := sha256.Sum256([]byte(d.Thread))
		copy(c[threadAt:], name[:])
	}
	c = binary.BigEndian.AppendUint64(c, d.Place)
	c = binary.BigEndian.AppendUint64(c, uint64(d.Time.UnixMicro())^backwards)
	c = binary.BigEndian.AppendUint64(c, ^d.Place)
	return append(c, d.ID...)
}

func (c card) id() []byte     { return c[idAt:] }
func (c card) asks() bool     { return c[0] == 1 }
func (c card) thread() uint64 { return binary.BigEndian.Uint64(c[threadAt:]) }

func (c card) time() time.Time {
	return time.UnixMicro(int64(binary.BigEndian.Uint64(c[timeAt:]) ^ backwards))
}

// compareInTie puts first the document that wins a tie.
func compareInTie(a, b card) int { return bytes.Compare(a[timeAt:], b[timeAt:]) }

// compareInThread orders documents by thread, and then by their place in it.
func compareInThread(a, b card) int { return bytes.Compare(a[threadAt:], b[threadAt:]) }

// A lengthClass is a length in words, rounded to its four leading bits so that
// few buckets stand part empty. Longer documents have higher classes.
type lengthClass = uint8

const lengthClasses = 128 // the last takes every document of a quarter of a million words or more

func classOf(length int) lengthClass {
	drop := max(bits.Len(uint(length))-4, 0)
	return lengthClass(min(8*drop+length>>drop, lengthClasses-1))
}

func lengthOf(c lengthClass) int64 {
	drop := max(int64(c)/8-1, 0)
	return (int64(c) - 8*drop) << drop
}
