package policy

import (
	"github.com/cedar-policy/cedar-go"
	"github.com/cedar-policy/cedar-go/x/exp/eval"
)

// Facts are all that a rule can look at. They never hold content.
type Facts struct {
	Agent    string `json:"agent,omitempty"`
	Mediated bool   `json:"mediated,omitempty"`
	Guarded  bool   `json:"guarded,omitempty"`

	Namespace  string   `json:"namespace,omitempty"`
	Subject    string   `json:"subject,omitempty"`
	Type       string   `json:"type,omitempty"`
	Label      string   `json:"label,omitempty"`
	Source     string   `json:"source,omitempty"`
	Origin     string   `json:"origin,omitempty"`
	Readers    []string `json:"readers,omitempty"` // namespaces that may read the value
	AgeSeconds int64    `json:"age_seconds,omitempty"`
	Size       int64    `json:"size,omitempty"`
	Conflict   bool     `json:"conflict,omitempty"`

	Use       string   `json:"use,omitempty"`
	Tool      string   `json:"tool,omitempty"`
	Impact    string   `json:"impact,omitempty"`    // normal or high
	Reviewers []string `json:"reviewers,omitempty"` // kinds and names of all who agreed
	Effect    string   `json:"effect,omitempty"`    // as the tool's profile has it
	Targets   []Target `json:"targets,omitempty"`
}

// A Target is a parameter of a call, and where the authority of one of its values comes from.
type Target struct {
	Param  string `json:"param"`
	Source string `json:"source"`
}

// request spells the facts as schema.cedarschema describes.
// With unknown, it leaves open what differs from one call of a tool to the next.
func (f Facts) request(action Action, unknown bool) (cedar.EntityMap, cedar.Request) {
	var targets, sources []cedar.Value
	for _, t := range f.Targets {
		targets = append(targets, cedar.NewRecord(cedar.RecordMap{"param": cedar.String(t.Param), "source": cedar.String(t.Source)}))
		sources = append(sources, cedar.String(t.Source))
	}
	varying := func(name cedar.String, value cedar.Value) cedar.Value {
		if unknown {
			return eval.Variable(name)
		}
		return value
	}
	agent := cedar.NewEntityUID("Agent", cedar.String(f.Agent))
	value := cedar.NewEntityUID("Value", "value")
	entities := cedar.EntityMap{
		agent: {UID: agent, Attributes: cedar.NewRecord(cedar.RecordMap{
			"name":     cedar.String(f.Agent),
			"mediated": cedar.Boolean(f.Mediated),
			"guarded":  cedar.Boolean(f.Guarded),
		})},
		value: {UID: value, Attributes: cedar.NewRecord(cedar.RecordMap{
			"namespace":   cedar.String(f.Namespace),
			"subject":     varying("subject", cedar.String(f.Subject)),
			"type":        cedar.String(f.Type),
			"label":       cedar.String(f.Label),
			"source":      cedar.String(f.Source),
			"origin":      cedar.String(f.Origin),
			"readers":     stringSet(f.Readers),
			"age_seconds": cedar.Long(f.AgeSeconds),
			"size":        cedar.Long(f.Size),
			"conflict":    cedar.Boolean(f.Conflict),
		})},
	}
	return entities, cedar.Request{
		Principal: agent,
		Action:    cedar.NewEntityUID("Action", cedar.String(action)),
		Resource:  value,
		Context: cedar.NewRecord(cedar.RecordMap{
			"use":       cedar.String(f.Use),
			"tool":      cedar.String(f.Tool),
			"impact":    cedar.String(f.Impact),
			"reviewers": stringSet(f.Reviewers),
			"effect":    cedar.String(f.Effect),
			"targets":   varying("targets", cedar.NewSet(targets...)),
			"authority": varying("authority", cedar.NewSet(sources...)),
		}),
	}
}

func stringSet(items []string) cedar.Set {
	values := make([]cedar.Value, len(items))
	for i, item := range items {
		values[i] = cedar.String(item)
	}
	return cedar.NewSet(values...)
}
