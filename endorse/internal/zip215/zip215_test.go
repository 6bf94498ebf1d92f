package zip215

import (
	"crypto/ed25519"
	"encoding/binary"
	"encoding/hex"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"filippo.io/edwards25519"
	"github.com/hdevalence/ed25519consensus"
)

func seeded() *rand.ChaCha8 { return rand.NewChaCha8([32]byte{}) }

// edgy returns bytes with long runs of zeros and ones, where carries go wrong.
func edgy(source *rand.ChaCha8) (b [32]byte) {
	random := rand.New(source)
	fill := []byte{0, 0xff}[random.IntN(2)]
	for i, noise := 0, 1+random.IntN(16); i < len(b); i++ {
		if b[i] = fill; random.IntN(noise) == 0 {
			b[i] = byte(random.Uint32())
		}
	}
	return b
}

func edgyScalar(random *rand.ChaCha8) *edwards25519.Scalar {
	b := edgy(random)
	b[31] &= 0x0f
	s, _ := new(edwards25519.Scalar).SetCanonicalBytes(b[:])
	if random.Uint64()%2 == 0 {
		s.Negate(s)
	}
	return s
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

func honest(signer, n int) Signed {
	var seed [32]byte
	binary.BigEndian.PutUint32(seed[:], uint32(signer))
	private, message := ed25519.NewKeyFromSeed(seed[:]), binary.AppendUvarint(nil, uint64(n))
	return Signed{[32]byte(private[32:]), message, [64]byte(ed25519.Sign(private, message))}
}

// crafted is a signature that only the cofactored rule is sure to accept: its key and
// nonce have parts of small order, or its nonce is one, in any encoding.
func crafted(source *rand.ChaCha8) Signed {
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
	c := Signed{Key: twisted(secret), Message: []byte("crafted")}
	copy(c.Signature[:], encodedR[:])
	h := c.challenge()
	copy(c.Signature[32:], h.MultiplyAdd(h, secret, nonce).Bytes())
	return c
}

// shifted adds k to the signature's s.
func shifted(c Signed, k *edwards25519.Scalar) Signed {
	s, _ := new(edwards25519.Scalar).SetCanonicalBytes(c.Signature[32:])
	copy(c.Signature[32:], s.Add(s, k).Bytes())
	return c
}

// unreduced adds the group's order to s, which would give a record a second id.
func unreduced(c Signed) Signed {
	order, _ := hex.DecodeString("edd3f55c1a631258d69cf7a2def9de1400000000000000000000000000000010")
	carry := 0
	for i, b := range order {
		carry += int(c.Signature[32+i]) + int(b)
		c.Signature[32+i], carry = byte(carry), carry>>8
	}
	return c
}

// agree checks batch against single against a second implementation, and counts the valid.
func agree(t *testing.T, cases []Signed) (valid int) {
	t.Helper()
	for i, got := range VerifyEach(cases) {
		c := cases[i]
		want := CheckKey(c.Key) == nil && ed25519consensus.Verify(c.Key[:], c.Message, c.Signature[:])
		if single := Verify(c); got != want || single != want {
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
	for size := range 50 {
		cases := make([]Signed, size)
		for i := range cases {
			c := honest(random.IntN(8), i)
			switch random.IntN(6 + size%5*20) {
			case 0:
				c = crafted(source)
			case 1:
				c.Signature[random.IntN(64)] ^= 1 << random.IntN(8)
			case 2:
				c.Key[random.IntN(32)] ^= 1 << random.IntN(8)
			case 3:
				c.Message = nil
			case 4:
				c = unreduced(c)
			case 5:
				c = cases[random.IntN(i+1)] // a repeat, or all zeros
			}
			cases[i] = c
		}
		agree(t, cases)
	}
}

func TestPartsOfSmallOrderDoNotSplitVerifiers(t *testing.T) {
	source := seeded()
	var cases []Signed
	for len(cases) < 100 {
		if c := crafted(source); CheckKey(c.Key) == nil {
			cases = append(cases, c)
		}
	}
	if valid := agree(t, cases); valid != len(cases) {
		t.Errorf("%d of %d hold", valid, len(cases))
	}
	if !slices.ContainsFunc(cases, func(c Signed) bool { return !ed25519.Verify(c.Key[:], c.Message, c.Signature[:]) }) {
		t.Error("no case tells the cofactored rule from the other")
	}
}

// A batch that wrongly failed would change no answer, only slow it, so no other test would notice.
func TestGoodSignaturesHoldAsOneBatch(t *testing.T) {
	source := seeded()
	var cases []Signed
	for i := range maxBatch {
		cases = append(cases, honest(i%3, i), crafted(source))
	}
	if batch, _ := decodeByKey(cases); len(batch) <= maxBatch || !holdTogether(batch) {
		t.Errorf("%d good signatures do not hold together", len(batch))
	}
}

func TestForgeriesDoNotCancel(t *testing.T) {
	k := edgyScalar(seeded())
	pair := []Signed{shifted(honest(1, 1), k), shifted(honest(1, 2), new(edwards25519.Scalar).Negate(k))}
	if valid := agree(t, pair); valid != 0 {
		t.Errorf("%d of two opposite forgeries hold", valid)
	}
}

func TestKeysOfSmallOrderSignNothing(t *testing.T) {
	var cases []Signed
	for _, key := range smallOrder {
		c := Signed{Key: key, Message: []byte("anything"), Signature: [64]byte{1}}
		if !ed25519consensus.Verify(key[:], c.Message, c.Signature[:]) {
			t.Fatalf("%x: plain ZIP-215 should accept this forgery", key)
		}
		cases = append(cases, c)
	}
	if valid := agree(t, cases); valid != 0 {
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

// Unfit keys are left out of the batches, which must not shift the answers of the rest.
func TestLongBatchesKeepTheirOrder(t *testing.T) {
	batch := slices.Repeat([]Signed{honest(1, 1)}, 4*maxBatch+3)
	forged, unfit := []int{0, maxBatch, len(batch) - 1}, []int{1, 2*maxBatch + 5}
	for _, i := range forged {
		batch[i].Message = nil
	}
	for _, i := range unfit {
		batch[i] = Signed{Key: [32]byte{1}, Signature: [64]byte{1}}
	}
	for i, valid := range VerifyEach(batch) {
		if valid == (slices.Contains(forged, i) || slices.Contains(unfit, i)) {
			t.Errorf("signature %d: valid is %v", i, valid)
		}
	}
}

func FuzzVerify(f *testing.F) {
	for _, c := range []Signed{honest(1, 1), crafted(seeded()), unreduced(honest(1, 1))} {
		f.Add(c.Key[:], c.Message, c.Signature[:])
	}
	f.Fuzz(func(t *testing.T, key, message, signature []byte) {
		c := Signed{Message: message}
		copy(c.Key[:], key)
		copy(c.Signature[:], signature)
		agree(t, []Signed{honest(1, 1), c, honest(2, 2)})
	})
}
