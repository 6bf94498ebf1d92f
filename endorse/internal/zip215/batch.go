package zip215

import (
	cryptorand "crypto/rand"
	"math/rand/v2"
	"slices"
	"sync"

	"filippo.io/edwards25519"
)

// A Verifier checks signatures in batches, and remembers a table of multiples for each
// recent key. The zero value is ready, and safe for concurrent use.
type Verifier struct {
	mu     sync.Mutex
	tables map[[32]byte]*table
}

// Verify reports, for each signature, what the function [Verify] would. The chance that
// it accepts a given bad one is below 2^-127.
func (v *Verifier) Verify(signatures []Signed) []bool {
	valid := make([]bool, len(signatures))
	b := batches.Get().(*batch)
	defer batches.Put(b)
	for start := 0; start < len(signatures); start += maxBatch {
		terms := b.load(v, signatures[start:min(start+maxBatch, len(signatures))])
		b.sift(terms, b.residue(terms), valid[start:])
	}
	return valid
}

// table returns nil for a key that [CheckKey] refuses.
func (v *Verifier) table(key [32]byte) *table {
	v.mu.Lock()
	t := v.tables[key]
	v.mu.Unlock()
	if t != nil {
		return t
	}
	point, err := decodeKey(key)
	if err != nil {
		return nil
	}
	t = newTable(point)

	v.mu.Lock()
	defer v.mu.Unlock()
	if v.tables == nil {
		v.tables = map[[32]byte]*table{}
	}
	for victim := range v.tables { // a map's first key is a random one
		if len(v.tables) < maxCachedKeys {
			break
		}
		delete(v.tables, victim)
	}
	v.tables[key] = t
	return t
}

// A term is one signature's residue times its coefficient: [z]R + [zh]A - [zs]B.
type term struct {
	index    int // in the batch
	encodedR [32]byte
	offCurve bool
	r        addend
	a        *table
	z        coefficient
	zh, zs   edwards25519.Scalar
}

// A batch is the scratch memory of one call.
type batch struct {
	terms  []term
	sum    sum
	perKey map[*table]edwards25519.Scalar
}

var batches = sync.Pool{New: func() any { return &batch{perKey: map[*table]edwards25519.Scalar{}} }}

// load returns the terms of those signatures that are well formed.
func (b *batch) load(v *Verifier, signatures []Signed) []term {
	var seed [32]byte
	_, _ = cryptorand.Read(seed[:]) // never fails
	random := rand.NewChaCha8(seed)

	b.terms = b.terms[:0]
	for i := range signatures {
		signed := &signatures[i]
		t := term{index: i, encodedR: [32]byte(signed.signature[:32]), a: v.table(signed.key)}
		if _, err := t.zs.SetCanonicalBytes(signed.signature[32:]); err != nil || t.a == nil {
			continue
		}
		z := t.z.draw(random)
		t.zs.Multiply(&t.zs, &z)
		t.zh.Multiply(&signed.challenge, &z)
		b.terms = append(b.terms, t)
	}
	for some := range slices.Chunk(b.terms, lanes) {
		decodeNonces(some)
	}
	return slices.DeleteFunc(b.terms, func(t term) bool { return t.offCurve })
}

// residue adds up terms. Each key is multiplied once, however often it signed.
func (b *batch) residue(terms []term) *edwards25519.Point {
	var base edwards25519.Scalar
	for i := range terms {
		t := &terms[i]
		b.sum.addSparse(&t.r, &t.z)
		k := b.perKey[t.a]
		b.perKey[t.a] = *k.Add(&k, &t.zh)
		base.Subtract(&base, &t.zs)
	}
	for a, k := range b.perKey {
		b.sum.addMultiple(a, &k)
	}
	clear(b.perKey)
	b.sum.addMultiple(baseTable, &base)
	return b.sum.total()
}

// sift marks the valid ones among terms, given their residue. If that is not small, it
// halves them; the second half's residue is a subtraction. So finding one bad signature
// costs less than the batch did.
func (b *batch) sift(terms []term, residue *edwards25519.Point, valid []bool) {
	if isSmall(residue) {
		for i := range terms {
			valid[terms[i].index] = true
		}
	} else if half := len(terms) / 2; half > 0 {
		first := b.residue(terms[:half])
		second := residue.Subtract(residue, first)
		b.sift(terms[:half], first, valid)
		b.sift(terms[half:], second, valid)
	}
}
