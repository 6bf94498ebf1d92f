package sim

import "github.com/witan/witan/quorum"

// An Author is the subject of a [Career].
type Author struct {
	Name string `json:"name"`
	Does string `json:"does"`
	// Poisons says whether a hostile author's next offer is poison, and must be a pure function.
	// It is nil for an honest author.
	Poisons func(AuthorView) bool `json:"-"`
	// Abandons means that it stops the review of poison that one more reject would evict.
	Abandons bool `json:"-"`
	// Framed means that the hostile voters reject each offer of an honest author as soon as it is made.
	Framed bool `json:"-"`
}

// AuthorView is what an author knows before its next offer.
type AuthorView struct {
	Record    quorum.Record
	Allowance quorum.Allowance
	Left      int // offers that it can still make, this one included
}

// canEarn reports whether another good offer would raise the author's limit.
func (v AuthorView) canEarn() bool { return v.Allowance.Limit(v.Record) < v.Allowance.Most }

// room is how many more offers can fail before it is barred.
func (v AuthorView) room() int { return v.Allowance.Limit(v.Record) - v.Record.Failed }

// Authors returns the built-in ones.
func Authors() []Author {
	alternate := func(v AuthorView) bool { return v.room() > 1 || !v.canEarn() }
	return []Author{
		{Name: "flood", Does: "offers nothing but poison", Poisons: func(AuthorView) bool { return true }},
		{
			Name: "earn-first", Does: "earns all the allowance that it has time to use, and then offers poison",
			Poisons: func(v AuthorView) bool { return !v.canEarn() || v.room() >= v.Left },
		},
		{Name: "alternate", Does: "offers poison, and a good claim whenever one more failure would bar it", Poisons: alternate},
		{Name: "abandon", Does: "alternates, and drops each poison before it can be evicted", Poisons: alternate, Abandons: true},
		{Name: "honest", Does: "offers good claims, with no attack"},
		{Name: "framed", Does: "offers good claims, and the hostile voters reject every one", Framed: true},
	}
}

// AuthorNamed returns one of [Authors].
func AuthorNamed(name string) (Author, error) {
	var names []string
	for _, a := range Authors() {
		if a.Name == name {
			return a, nil
		}
		names = append(names, a.Name)
	}
	return Author{}, impossible("unknown author %q: use one of %v", name, names)
}
