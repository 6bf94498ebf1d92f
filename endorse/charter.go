package endorse

import "slices"

// A Charter is a community's constitution. Each steward who agrees to one signs its own
// record with the same body (see [Cosign]), so signatures gather like any other records.
type Charter struct {
	Parent   ID  // the charter that this one amends; zero in the first
	Format   int // the version that a peer must know to follow it, normally [Format]
	Name     string
	Stewards []Key // in the first charter, Stewards[0] is the creator
	Rule     Rule
	// Standing lists the admissions and removals that still count although this
	// charter drops the steward who signed them.
	Standing []ID
}

// A Rule is a quorum rule's name and parameters. Those that it does not use are zero.
// This package does not judge whether they make sense.
type Rule struct {
	Name    string // "margin" or "panel"
	Quorum  int    // N
	Weight  int    // w, for margin
	Evict   int    // E, for margin
	Outside int    // K, for margin
	Panel   int    // k, for panel
	Bar     int    // m, for panel
	Hostile int    // f, the number of hostile voters that the rule is sized for
}

func (Charter) kind() Kind { return KindCharter }

func (c Charter) appendTo(e encoder) encoder {
	e = e.array(6).id(c.Parent).int(int64(c.Format)).text(c.Name).array(len(c.Stewards))
	for _, key := range c.Stewards {
		e = e.bytes(key[:])
	}
	r := c.Rule
	e = e.array(8).text(r.Name)
	for _, n := range []int{r.Quorum, r.Weight, r.Evict, r.Outside, r.Panel, r.Bar, r.Hostile} {
		e = e.int(int64(n))
	}
	e = e.array(len(c.Standing))
	for _, id := range c.Standing {
		e = e.id(id)
	}
	return e
}

func (d *decoder) charter() Charter {
	d.tuple("charter", 6)
	c := Charter{
		Parent: d.optionalID("parent"),
		Format: d.int("charter's format", MaxParameter),
		Name:   d.name("community's name", MaxName),
	}
	if c.Format == 0 {
		d.fail("charter's format", "missing")
	}
	if c.Name == "" {
		d.fail("community's name", "missing")
	}
	for range d.list("stewards", MaxStewards) {
		key := d.member("steward")
		if slices.Contains(c.Stewards, key) {
			d.fail("stewards", "%s is listed twice", key)
		}
		c.Stewards = append(c.Stewards, key)
	}
	if len(c.Stewards) == 0 {
		d.fail("stewards", "there must be at least one")
	}
	d.tuple("rule", 8)
	c.Rule = Rule{
		Name:    d.name("rule's name", MaxName),
		Quorum:  d.int("quorum", MaxParameter),
		Weight:  d.int("weight", MaxParameter),
		Evict:   d.int("evict", MaxParameter),
		Outside: d.int("outside", MaxParameter),
		Panel:   d.int("panel", MaxParameter),
		Bar:     d.int("bar", MaxParameter),
		Hostile: d.int("hostile", MaxParameter),
	}
	for n := d.list("records that stand", MaxStanding); n > 0 && d.err == nil; n-- {
		c.Standing = append(c.Standing, d.id("record that stands"))
	}
	return c
}

// An Admission makes a key a member. Any one steward signs it.
type Admission struct {
	Member Key
	Voter  string // keys with one Voter share one vote; empty: the key is its own voter
	Family string // voters that err together; may be empty
	Hub    bool   // the member has no vote, so no Voter or Family
}

func (Admission) kind() Kind { return KindAdmission }

func (a Admission) appendTo(e encoder) encoder {
	return e.array(4).bytes(a.Member[:]).text(a.Voter).text(a.Family).bool(a.Hub)
}

func (d *decoder) admission() Admission {
	d.tuple("admission", 4)
	a := Admission{
		Member: d.member("member"),
		Voter:  d.name("voter", MaxName),
		Family: d.name("family", MaxName),
		Hub:    d.bool("hub"),
	}
	if a.Hub && (a.Voter != "" || a.Family != "") {
		d.fail("hub", "it has no vote, so it takes no voter or family")
	}
	return a
}

// A Removal ends a key's membership for good. Any one steward signs it.
type Removal struct {
	Member Key
	// Cutoff retires the member: its offers and verdicts dated before Cutoff still
	// count. Zero revokes it: none does.
	Cutoff Time
}

func (Removal) kind() Kind { return KindRemoval }

func (r Removal) appendTo(e encoder) encoder {
	return e.array(2).bytes(r.Member[:]).int(int64(r.Cutoff))
}

func (d *decoder) removal() (r Removal) {
	d.tuple("removal", 2)
	d.fixed("member", r.Member[:])
	r.Cutoff = d.time("cut-off")
	return r
}
