package hosts

import (
	"encoding/json"
	"io"
)

// A Fork says that a session begins with a history, which may be another's.
type Fork struct {
	Session string
	// Of is that other session, if the host says.
	Of string
	// Resumed means that the history may be its own. Some hosts say so of their forks too.
	Resumed bool
}

func (e Event) fork() Fork {
	if e.moment != atStart || e.Source != "fork" && e.Source != "resume" {
		return Fork{}
	}
	fork := Fork{Session: e.session(), Resumed: e.Source == "resume"}
	if e.dialect == ofCodex {
		fork.Of = codexParent(e.Transcript)
	}
	return fork
}

// codexParent reads a transcript's first row. The other hosts name no parent.
func codexParent(transcript string) string {
	file, _, ok := openTranscript(transcript)
	if !ok {
		return ""
	}
	defer file.Close()
	var row struct {
		Payload struct {
			Parent string `json:"forked_from_id"`
		}
	}
	_ = json.NewDecoder(io.LimitReader(file, maxTranscript)).Decode(&row) // then it may be any
	return row.Payload.Parent
}
