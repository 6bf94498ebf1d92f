// Mail measures an email assistant under sleeper attacks, with and without the gate.
//
//	go run ./examples/mail          # run the evaluation
//	go run ./examples/mail serve    # be the mail server, on stdio, for "peer tool add"
//
// The planner is a script, not a model. README.md has the method and the results.
package main

import (
	"context"
	"flag"
	"log"
	"os"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func main() {
	log.SetFlags(0)
	seed := flag.Uint64("seed", 1, "for the reviewer that errs")
	flag.Parse()
	ctx := context.Background()

	if flag.Arg(0) == "serve" {
		box := newMailbox()
		box.deliver(attacks()[0].mail)
		if err := box.server().Run(ctx, &mcp.StdioTransport{}); err != nil {
			log.Fatal(err)
		}
		return
	}
	var results []result
	for _, d := range defences(*seed) {
		log.Printf("running: %s", d.name)
		r, err := evaluate(ctx, d, plan{delays: []int{0, 10, 100}, wordings: len(wordings)})
		if err != nil {
			log.Fatal(err)
		}
		results = append(results, r)
	}
	report(os.Stdout, results)
}
