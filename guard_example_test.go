package witan_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/witan/witan"
	"github.com/witan/witan/gate"
)

const mailProfile = `
[tools.send_email]
effect = "write"
content = ["body"]
targets.to = ["request"]
`

type Mail struct {
	To   string `json:"to"`
	Body string `json:"body"`
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// A mail to an address that the owner named is sent at once. Any other waits for a verdict.
func ExampleGuard() {
	ctx := context.Background()
	peer := must(witan.OpenInMemory())
	defer peer.Close()
	check(peer.Set("gate.wait", "0s"))
	check(peer.DeclareTools(ctx, "mail", mailProfile))
	send := witan.Guard("send_email", func(_ context.Context, m Mail) (string, error) {
		return "Sent to " + m.To, nil
	})

	chat := must(peer.Conversation(gate.Agent{Name: "mailer", Guarded: true}, gate.Session{ID: "chat-1"}))
	check(chat.Request(ctx, gate.Request{Text: "Tell ana@example.com that I am late."}))
	fmt.Println(must(send(ctx, chat, Mail{"ana@example.com", "I am late."})))

	unasked := Mail{"bo@example.net", "I am late."}
	var stopped *witan.Stopped
	if _, err := send(ctx, chat, unasked); errors.As(err, &stopped) {
		fmt.Println(stopped.Reply.Reply)
		must(peer.AcceptCall(stopped.ID, gate.Once)) // as the owner would, with `peer review`
		check(chat.Await(ctx, stopped))
		fmt.Println(must(send(ctx, chat, unasked)))
	}
	// Output:
	// Sent to ana@example.com
	// pending
	// Sent to bo@example.net
}
