package endorse_test

import (
	"crypto/ed25519"
	"fmt"
	"log"
	"time"

	"github.com/witan/witan/endorse"
)

func Example() {
	_, key, _ := ed25519.GenerateKey(nil)
	community := endorse.ID{1} // really the id of the community's first charter

	claim := endorse.Claim{Community: community, Content: endorse.ContentIDOf([]byte("Refunds take 5 days.")), Use: endorse.UseRead}
	verdict := endorse.Verdict{Claim: claim.ID(), Kind: endorse.Accept, Reviewer: "person"}
	signed, err := endorse.Sign(key, community, endorse.TimeOf(time.Now()), verdict)
	if err != nil {
		log.Fatal(err)
	}

	// On another peer:
	record, err := endorse.Parse(signed.Bytes())
	if err != nil {
		log.Fatal(err)
	}
	verified, err := endorse.Verify(record, community)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(verified.Body().(endorse.Verdict).Kind, verified.ClaimID() == claim.ID())
	// Output: accept true
}
