// Package tie holds the tests that compare the Lean model in the parent folder
// with packages keeper, decide, local and quorum. It exports nothing.
//
// Both sides play a trace: one step a line, then " => " and the results,
// separated by "; ". The traces in testdata are the model's own output.
//
//	begin IDS                            a new peer; IDS is the order of the store's ids, which breaks ties
//	world remember TEXT PLACE LIFE USES  the owner, a reviewer, the community or the clock acts
//	world import TEXT PLACE LIFE FILE
//	world request SOURCE p2 TEXT TOOLS   somebody makes conversation 2's request; TOOLS is a list, or any
//	world accept REQUEST [EXTENT] PICKS
//	world reject REQUEST
//	world approve BLOCK USE              the owner confirms a block unasked
//	world revoke BLOCK|SOURCE [PLACE]
//	world expire BLOCK
//	world claim CLAIM TEXT USE RELEASE STANDING
//	p2 recall k1.4                       the planner in conversation 2 acts; so for each operation
//	p2 fill HANDLE|WORD FOUND            FOUND is what the reader finds; so for crystallize and each
//	p2 call TOOL returns|fails OUTPUT PARAMETER=TEXT|HANDLE...
//	count RULE PARAMETERS of VERDICTS    2a7 is voter 2's accept at time 7; voter%3 is its family
//
// A text is a number. A use is read, TOOL.PARAMETER, a list such as l0, or TOOL for
// a call as a whole. A place is NAMESPACE/SUBJECT, where subject 0 is none.
//
// An id is a letter, a subject and a number in order of making, such as k1.4: k
// for a typed or confirmed block or a note, q for a block that stays in
// quarantine, and r for a request that reviewers must answer. A claim is c and a
// number, and a handle is h and the gate's own number.
//
// A step's results are the reply, the arguments with which a tool ran, what
// each gated argument passed on, and every block and request that changed.
package tie
