package people

import (
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"errors"
	"slices"
	"time"

	"github.com/witan/witan/internal/tiers/kv"
)

// ErrSignedOut means that a link or a sign-in is unknown, used, ended or expired.
var ErrSignedOut = errors.New("not signed in")

// A Link signs one browser in. Its code is shown once, and never stored.
type Link struct {
	Person  Person
	Code    string
	Expires time.Time
}

// A Key is what a browser keeps of its sign-in. Neither part is stored.
type Key struct{ Place, Secret string }

// ID names the sign-in, and does not open it.
func (k Key) ID() string { return hash(k.Place) }

// A SignIn is one browser of one person.
type SignIn struct {
	ID      string    `json:"id"`
	Browser string    `json:"browser" doc:"As it described itself"`
	Started time.Time `json:"started"`
	Seen    time.Time `json:"seen" doc:"When it was last used, to the hour"`
}

// A pass is a link or a sign-in, as it is stored.
type pass struct {
	Name    string    `json:"name"`
	Epoch   string    `json:"epoch"`
	Expires time.Time `json:"expires"`

	IsLink bool   `json:"is_link,omitempty"`
	By     string `json:"by,omitempty"` // who made the link

	Secret  string    `json:"secret,omitempty"` // its hash
	Browser string    `json:"browser,omitempty"`
	Started time.Time `json:"started,omitzero"`
}

const passes kv.Table[pass] = "people-passes" // by the hash of a link's code, or of a sign-in's place

// Each secret has 128 random bits, so a fast hash is enough.
func hash(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}

func (s pass) seen() time.Time { return s.Expires.Add(-idleLife) }

func (s pass) signIn(key kv.Key) SignIn { return SignIn{key[0], s.Browser, s.Started, s.seen()} }

func (b *Book) valid(s pass) bool { return s.Epoch == b.epoch && b.now().Before(s.Expires) }

// end deletes the passes that match.
func end(tx *kv.Tx, matches func(pass) bool) {
	for key, s := range passes.Under(tx) {
		if matches(s) {
			passes.Delete(tx, key)
		}
	}
}

// keep stores a new pass, and makes room for it.
func (b *Book) keep(tx *kv.Tx, secret string, added pass) {
	var alike []kv.Key
	expires := map[string]time.Time{}
	for key, s := range passes.Under(tx) {
		if !b.valid(s) {
			passes.Delete(tx, key)
		} else if s.Name == added.Name && s.IsLink == added.IsLink {
			alike, expires[key[0]] = append(alike, key), s.Expires
		}
	}
	if len(alike) >= maxSignIns {
		passes.Delete(tx, slices.MinFunc(alike, func(a, b kv.Key) int { return expires[a[0]].Compare(expires[b[0]]) }))
	}
	added.Epoch = b.epoch
	passes.Put(tx, kv.Key{hash(secret)}, added)
}

func (b *Book) issue(tx *kv.Tx, p Person, by string, life time.Duration) Link {
	link := Link{p, rand.Text(), b.now().Add(life).UTC()}
	b.keep(tx, link.Code, pass{Name: p.Name, Expires: link.Expires, IsLink: true, By: by})
	return link
}

// OwnLink returns a short-lived link with which a person signs in a browser of their own.
func (b *Book) OwnLink(name string) (link Link, err error) {
	err = b.space.Update(func(tx *kv.Tx) error {
		p, err := find(tx, name)
		if err == nil {
			link = b.issue(tx, p, p.Name, LinkLife)
		}
		return err
	})
	return link, err
}

// Reinvite returns a new link to send to a person, in place of any that they have not used.
func (b *Book) Reinvite(name, by string) (link Link, err error) {
	err = b.space.Update(func(tx *kv.Tx) error {
		p, err := findInvited(tx, name)
		if err == nil {
			end(tx, func(s pass) bool { return s.IsLink && s.Name == p.Name })
			link = b.issue(tx, p, by, InvitationLife)
		}
		return err
	})
	return link, err
}

func (b *Book) linked(tx *kv.Tx, code string) (Person, error) {
	if s, ok := passes.Get(tx, kv.Key{hash(code)}); ok && s.IsLink && b.valid(s) {
		return find(tx, s.Name)
	}
	return Person{}, ErrSignedOut
}

// Whose says whom a link would sign in, and leaves it unused.
func (b *Book) Whose(code string) (p Person, err error) {
	err = b.space.View(func(tx *kv.Tx) error {
		p, err = b.linked(tx, code)
		return err
	})
	return p, err
}

// Redeem spends a link on a new sign-in.
func (b *Book) Redeem(code, browser string) (key Key, p Person, err error) {
	err = b.space.Update(func(tx *kv.Tx) error {
		if p, err = b.linked(tx, code); err != nil {
			return err
		}
		now := b.now().UTC()
		key = Key{rand.Text(), rand.Text()}
		passes.Delete(tx, kv.Key{hash(code)})
		b.keep(tx, key.Place, pass{Name: p.Name, Expires: now.Add(idleLife), Secret: hash(key.Secret), Browser: browser, Started: now})
		return nil
	})
	return key, p, err
}

// Admit returns whose sign-in a key is, with their present role, and keeps it from expiring.
func (b *Book) Admit(key Key) (p Person, err error) {
	err = b.space.Update(func(tx *kv.Tx) error {
		s, ok := passes.Get(tx, kv.Key{key.ID()})
		if !ok || !b.valid(s) || subtle.ConstantTimeCompare([]byte(hash(key.Secret)), []byte(s.Secret)) != 1 {
			return ErrSignedOut
		}
		if now := b.now().UTC(); now.Sub(s.seen()) > seenEvery {
			s.Expires = now.Add(idleLife)
			passes.Put(tx, kv.Key{key.ID()}, s)
		}
		p, err = find(tx, s.Name)
		return err
	})
	return p, err
}

// SignOut ends one of a person's sign-ins or, with no id, all of them and their unused links.
func (b *Book) SignOut(name, id string) (p Person, err error) {
	err = b.space.Update(func(tx *kv.Tx) error {
		if p, err = find(tx, name); err != nil {
			return err
		}
		for key, s := range passes.Under(tx) {
			if s.Name == p.Name && (id == "" || id == key[0]) {
				passes.Delete(tx, key)
			}
		}
		return nil
	})
	return p, err
}
