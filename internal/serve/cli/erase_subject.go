package cli

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/witan/witan/internal/gate/keeper"
	"github.com/witan/witan/internal/serve/api"
	"github.com/witan/witan/internal/text/visible"
)

func eraseSubjects(e *env, in api.SubjectErasure) error {
	if slices.Contains(in.Subjects, "-") {
		text, err := readText(e, "-", "")
		if err != nil {
			return err
		}
		in.Subjects = slices.DeleteFunc(in.Subjects, func(name string) bool { return name == "-" })
		// Each line as it is: without its quotes or spaces, a name would be someone else's.
		in.Subjects = append(in.Subjects, strings.FieldsFunc(text, func(r rune) bool { return r == '\n' || r == '\r' })...)
	}
	if len(in.Subjects) == 0 || slices.Contains(in.Subjects, "") {
		return usagef("--subject needs a name, or - and some names on standard input")
	}
	if !in.DryRun && !e.yes {
		if e.interactive() {
			preview, err := call(e, api.EraseSubjects, api.SubjectErasure{Subjects: in.Subjects, Namespace: in.Namespace, DryRun: true})
			if err = cmp.Or(err, e.show(describeErased(in.Subjects, preview, "would erase"))); err != nil || len(preview.Subjects) == 0 {
				return err
			}
		}
		if err := e.agree("Erase all this for good?"); err != nil {
			return err
		}
	}
	erased, err := call(e, api.EraseSubjects, in)
	if err != nil {
		return err
	}
	verb := "erased"
	if in.DryRun {
		verb = "would erase"
	}
	return e.print(erased, func(w io.Writer) { fmt.Fprint(w, describeErased(in.Subjects, erased, verb)) })
}

func describeErased(asked []string, r keeper.ErasedSubjects, verb string) string {
	var w strings.Builder
	if len(r.Subjects) > 0 {
		fmt.Fprintf(&w, "%s %s: %s, %s and %s, and their names in %d of the ledger's entries\n", verb,
			count(len(r.Subjects), "subject"), count(r.Blocks, "block"), count(r.Conversations, "conversation"), count(r.Requests, "request"), r.Entries)
	}
	say := func(what string, names []string) {
		if len(names) > 0 {
			fmt.Fprintf(&w, "%s: %s\n", what, visible.Line(firstFew(names), 0))
		}
	}
	say("nothing is stored about", slices.DeleteFunc(slices.Clone(asked), func(name string) bool { return slices.Contains(r.Subjects, name) }))
	say("not reached: these subjects, whose names look the same", quoted(r.Alike))
	say("not reached: the files of these imports, which would bring them back", r.Sources)
	say("not reached: these claims, which the members have; retract each with peer share --retract, and then peer erase it", r.Claims)
	say("not reached: these blocks, which are not theirs and have their name; read each with peer show", r.Mentions)
	if len(r.Subjects) > 0 {
		w.WriteString("not reached: backups, exports, and whatever your agents, reviewers and models were sent\n")
	}
	return w.String()
}

func quoted(names []string) (spelled []string) {
	for _, name := range names {
		spelled = append(spelled, strconv.QuoteToASCII(name))
	}
	return spelled
}
