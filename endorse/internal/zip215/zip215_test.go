package zip215

import (
	"crypto/ed25519"
	"encoding/binary"
	"encoding/hex"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"filippo.io/edwards25519"
	"github.com/hdevalence/ed25519consensus"
)

type triple struct {
	key       [32]byte
	message   []byte
	signature [64]byte
}

// smallOrder is every encoding of the eight points of small order, canonical or not.
var smallOrder = func() (all [][32]byte) {
	zeros, ones := strings.Repeat("00", 31), strings.Repeat("ff", 30)+"7f"
	for _, y := range []string{
		"00" + zeros, "01" + zeros, "ec" + ones, "ed" + ones, "ee" + ones,
		"26e8958fc2b227b045c3f489f2ef98f0d5dfac05d3c63339b13802886d53fc05",
		"c7176a703d4dd84fba3c0b760d10670f2a2053fa2c39ccc64ec7fd7792ac037a",
	} {
		b, _ := hex.DecodeString(y)
		all = append(all, [32]byte(b))
		b[31] |= 0x80
		all = append(all, [32]byte(b))
	}
	return all
}()

func honest(signer, n int) triple {
	var seed [32]byte
	binary.BigEndian.PutUint32(seed[:], uint32(signer))
	private, message := ed25519.NewKeyFromSeed(seed[:]), binary.AppendUvarint(nil, uint64(n))
	return triple{[32]byte(private[32:]), message, [64]byte(ed25519.Sign(private, message))}
}

// crafted is a signature that only the cofactored rule is sure to accept: its key and
// nonce have parts of small order, or its nonce is one, in any encoding.
func crafted(source *rand.ChaCha8) triple {
	random := rand.New(source)
	twisted := func(secret *edwards25519.Scalar) [32]byte {
		p, _ := new(edwards25519.Point).SetBytes(smallOrder[random.IntN(len(smallOrder))][:])
		return [32]byte(p.Add(p, new(edwards25519.Point).ScalarBaseMult(secret)).Bytes())
	}
	secret, nonce := edgyScalar(source), edgyScalar(source)
	encodedR := twisted(nonce)
	if random.IntN(2) == 0 {
		nonce, encodedR = edwards25519.NewScalar(), smallOrder[random.IntN(len(smallOrder))]
	}
	c := triple{key: twisted(secret), message: []byte("crafted")}
	copy(c.signature[:], encodedR[:])
	h := NewSigned(c.key, c.message, c.signature).challenge
	copy(c.signature[32:], h.MultiplyAdd(&h, secret, nonce).Bytes())
	return c
}

// shifted adds k to the signature's s.
func shifted(c triple, k *edwards25519.Scalar) triple {
	s, _ := new(edwards25519.Scalar).SetCanonicalBytes(c.signature[32:])
	copy(c.signature[32:], s.Add(s, k).Bytes())
	return c
}

// unreduced adds the group's order to s, which would give a record a second id.
func unreduced(c triple) triple {
	order, _ := hex.DecodeString("edd3f55c1a631258d69cf7a2def9de1400000000000000000000000000000010")
	carry := 0
	for i, b := range order {
		carry += int(c.signature[32+i]) + int(b)
		c.signature[32+i], carry = byte(carry), carry>>8
	}
	return c
}

// agree checks batch against single against a second implementation, and counts the valid.
func agree(t *testing.T, v *Verifier, cases []triple) (valid int) {
	t.Helper()
	var batch []Signed
	for _, c := range cases {
		batch = append(batch, NewSigned(c.key, c.message, c.signature))
	}
	for i, got := range v.Verify(batch) {
		c := cases[i]
		want := CheckKey(c.key) == nil && ed25519consensus.Verify(c.key[:], c.message, c.signature[:])
		if single := Verify(c.key, c.message, c.signature); got != want || single != want {
			t.Errorf("%x: batch says %v, single %v, want %v", c, got, single, want)
		}
		if got {
			valid++
		}
	}
	return valid
}

func TestBatchAndSingleAgreeWithASecondImplementation(t *testing.T) {
	source := seeded()
	random := rand.New(source)
	var v Verifier
	for size := range 50 {
		cases := make([]triple, size)
		for i := range cases {
			c := honest(random.IntN(8), i)
			switch random.IntN(6 + size%5*20) {
			case 0:
				c = crafted(source)
			case 1:
				c.signature[random.IntN(64)] ^= 1 << random.IntN(8)
			case 2:
				c.key[random.IntN(32)] ^= 1 << random.IntN(8)
			case 3:
				c.message = nil
			case 4:
				c = unreduced(c)
			case 5:
				c = cases[random.IntN(i+1)] // a repeat, or all zeros
			}
			cases[i] = c
		}
		agree(t, &v, cases)
	}
}

func TestPartsOfSmallOrderDoNotSplitVerifiers(t *testing.T) {
	source := seeded()
	var cases []triple
	for len(cases) < 100 {
		if c := crafted(source); CheckKey(c.key) == nil {
			cases = append(cases, c)
		}
	}
	if valid := agree(t, new(Verifier), cases); valid != len(cases) {
		t.Errorf("%d of %d hold", valid, len(cases))
	}
	if !slices.ContainsFunc(cases, func(c triple) bool { return !ed25519.Verify(c.key[:], c.message, c.signature[:]) }) {
		t.Error("no case tells the cofactored rule from the other")
	}
}

func TestForgeriesDoNotCancel(t *testing.T) {
	k := edgyScalar(seeded())
	pair := []triple{shifted(honest(1, 1), k), shifted(honest(1, 2), new(edwards25519.Scalar).Negate(k))}
	if valid := agree(t, new(Verifier), pair); valid != 0 {
		t.Errorf("%d of two opposite forgeries hold", valid)
	}
}

func TestKeysOfSmallOrderSignNothing(t *testing.T) {
	var cases []triple
	for _, key := range smallOrder {
		c := triple{key: key, message: []byte("anything"), signature: [64]byte{1}}
		if !ed25519consensus.Verify(key[:], c.message, c.signature[:]) {
			t.Fatalf("%x: plain ZIP-215 should accept this forgery", key)
		}
		cases = append(cases, c)
	}
	if valid := agree(t, new(Verifier), cases); valid != 0 {
		t.Errorf("%d forgeries hold", valid)
	}
}

func TestAKeyHasOneEncoding(t *testing.T) {
	canonical, misspelt := [32]byte{3}, smallOrder[6] // y = p
	misspelt[0] += 3
	if err := CheckKey(canonical); err != nil {
		t.Errorf("y = 3: %v", err)
	}
	if err := CheckKey(misspelt); err == nil || !strings.Contains(err.Error(), "canonical") {
		t.Errorf("y = p + 3: %v", err)
	}
}

func TestLongBatchesKeepTheirOrder(t *testing.T) {
	c := honest(1, 1)
	batch := slices.Repeat([]Signed{NewSigned(c.key, c.message, c.signature)}, maxBatch+10)
	bad := []int{0, maxBatch - 1, maxBatch + 3}
	for _, i := range bad {
		batch[i] = NewSigned(c.key, nil, c.signature)
	}
	for i, valid := range new(Verifier).Verify(batch) {
		if valid == slices.Contains(bad, i) {
			t.Errorf("signature %d: valid is %v", i, valid)
		}
	}
}

func TestStrangeKeysCannotGrowTheCache(t *testing.T) {
	var v Verifier
	var group sync.WaitGroup
	const workers, each = 4, maxCachedKeys/4 + 10
	for worker := range workers {
		group.Go(func() {
			var batch []Signed
			for i := range each {
				c := honest(worker*each+i, 0)
				batch = append(batch, NewSigned(c.key, c.message, c.signature))
			}
			if slices.Contains(v.Verify(batch), false) {
				t.Error("an honest signature failed")
			}
		})
	}
	group.Wait()
	if len(v.tables) != maxCachedKeys {
		t.Errorf("%d keys are cached, want %d", len(v.tables), maxCachedKeys)
	}
}

func FuzzVerify(f *testing.F) {
	for _, c := range []triple{honest(1, 1), crafted(seeded()), unreduced(honest(1, 1))} {
		f.Add(c.key[:], c.message, c.signature[:])
	}
	var v Verifier
	f.Fuzz(func(t *testing.T, key, message, signature []byte) {
		c := triple{message: message}
		copy(c.key[:], key)
		copy(c.signature[:], signature)
		agree(t, &v, []triple{honest(1, 1), c, honest(2, 2)})
	})
}
