package roster_test

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/witan/witan/endorse"
	"github.com/witan/witan/internal/community/roster"
)

var cast = []string{"a", "b", "c", "d", "e", "f"}

func pick[T any](random *rand.Rand, from ...T) T { return from[random.IntN(len(from))] }

// history returns records by stewards and others, with ties, conflicts, and amendments
// that drop and restore stewards. No two children of a charter both pass.
func history(t *testing.T, random *rand.Rand) (community endorse.ID, records []endorse.Verified) {
	w := found(t, cast[:1+random.IntN(3)]...)
	records = append(records, w.first)
	for range 40 {
		w.now = endorse.Time(random.IntN(5))
		signer, member := pick(random, cast...), key(pick(random, cast...))
		var v endorse.Verified
		var err error
		switch random.IntN(8) {
		case 0:
			v = w.sign(signer, endorse.Removal{Member: member, Cutoff: endorse.Time(random.IntN(4))})
		case 1:
			v = w.sign(signer, endorse.Admission{Member: member, Hub: true})
		case 2, 3:
			v = w.sign(signer, endorse.Admission{Member: member, Voter: pick(random, "", "v", "v"), Family: pick(random, "", "f", "g")})
		case 4:
			v, err = w.amend(signer, 2+random.IntN(3), cast[random.IntN(3):3+random.IntN(3)]...)
		default:
			if len(w.Proposals()) == 0 {
				continue
			}
			v, err = w.Approve(secret(signer), pick(random, w.Proposals()...).ID)
		}
		if err != nil {
			continue
		}
		records = append(records, v)
		if v.Kind() == endorse.KindCharter || random.IntN(3) > 0 { // or an amendment will not list it
			w.Roster, _ = w.With(v)
		}
	}
	return w.Community(), records
}

// view is everything that a roster tells its users.
type view struct {
	Charter endorse.ID
	Members []roster.Member
	Voters  map[string]string
	Records []endorse.ID
}

func viewOf(r *roster.Roster) view {
	v := view{Charter: r.CharterID(), Members: r.Members(), Voters: r.Voters()}
	for _, record := range r.Records() {
		v.Records = append(v.Records, record.ID())
	}
	return v
}

func TestAnyOrderDuplicationAndBatchingGivesOneRoster(t *testing.T) {
	amended, excluded := 0, 0
	for seed := range uint64(150) {
		random := rand.New(rand.NewPCG(seed, 0))
		community, records := history(t, random)
		whole, errs := roster.New(community).With(records...)
		if whole.CharterID() != community {
			amended++
		}
		if errors.Is(errors.Join(errs...), roster.ErrExcluded) {
			excluded++
		}
		if len(whole.Rivals()) > 0 {
			t.Fatalf("seed %d: honest stewards passed rival charters", seed)
		}

		// As in catch-up, whatever a peer lacks is offered again until nothing changes.
		// The store is kept only through Diff.
		r, store := roster.New(community), map[endorse.ID]endorse.Verified{}
		for before := (*roster.Roster)(nil); r != before; {
			before = r
			shuffled := slices.Concat(records, records[:random.IntN(len(records))])
			random.Shuffle(len(shuffled), func(i, j int) { shuffled[i], shuffled[j] = shuffled[j], shuffled[i] })
			for batch := range slices.Chunk(shuffled, 1+random.IntN(6)) {
				next, errs := r.With(batch...)
				if err := errors.Join(errs...); errors.Is(err, roster.ErrInvalid) {
					t.Fatalf("seed %d: an honest relay would be blamed: %v", seed, err)
				}
				added, dropped := next.Diff(r)
				for _, v := range added {
					store[v.ID()] = v
				}
				for _, v := range dropped {
					delete(store, v.ID())
				}
				r = next
			}
		}
		restarted, err := roster.Restore(community, r.CharterID(), slices.Collect(maps.Values(store)))
		if err != nil || len(store) != len(r.Records()) {
			t.Fatalf("seed %d: the store has %d records of %d: %v", seed, len(store), len(r.Records()), err)
		}
		streamed := roster.New(community)
		for _, v := range whole.Records() {
			streamed, _ = streamed.With(v)
		}
		for name, got := range map[string]*roster.Roster{"shuffled": r, "restarted": restarted, "streamed": streamed} {
			if diff := cmp.Diff(viewOf(whole), viewOf(got)); diff != "" {
				t.Fatalf("seed %d, %s:\n%s", seed, name, diff)
			}
		}
	}
	if amended < 30 || excluded < 15 {
		t.Errorf("too tame: %d histories were amended and %d dropped a record", amended, excluded)
	}
}

func BenchmarkAdmitTheThousandthMember(b *testing.B) {
	w := found(b, "a")
	var admissions []endorse.Verified
	for i := range 999 {
		admissions = append(admissions, w.sign("a", endorse.Admission{Member: key(fmt.Sprint(i))}))
	}
	w.add(admissions[1:]...)
	for b.Loop() {
		w.With(admissions[0])
	}
}
