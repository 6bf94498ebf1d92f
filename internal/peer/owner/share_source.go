package owner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/community/document"
	"github.com/witan/witan/internal/community/member"
	"github.com/witan/witan/internal/gate/keeper"
	"github.com/witan/witan/quorum"
)

// ShareSourceRequest offers the confirmed documents of a source that differ from the community's copy.
type ShareSourceRequest struct {
	Source     string   `json:"source"`
	Namespace  string   `json:"namespace,omitempty" doc:"Needed if the source is in several"`
	Collection string   `json:"collection,omitempty" doc:"The name that members know it by. Default: as last time, or the last part of the source's name"`
	Expires    string   `json:"expires,omitempty" doc:"A duration such as 90d, or never, for what is offered. Default: with the document, or with the claim that it replaces"`
	Append     bool     `json:"append,omitempty" doc:"Retract nothing"`
	Force      bool     `json:"force,omitempty" doc:"Also offer what would undo another member's change, or appeal an eviction"`
	Only       []string `json:"only,omitzero" required:"false" doc:"The keys, from a preview, of the documents to offer. Without it, all are"`
}

// SharedSource is what sharing a source does, or would do.
type SharedSource struct {
	Collection string              `json:"collection"`
	Documents  []member.Difference `json:"documents"`
	Claims     []string            `json:"claims" doc:"All that are offered"`
}

// A sharing is a source beside the community's copy.
type sharing struct {
	SharedSource
	source, namespace string
	own               map[string]keeper.ServedDocument // by their names in the community
}

// PreviewShareSource returns what [Owner.ShareSource] would, and signs nothing.
func (o *Owner) PreviewShareSource(in ShareSourceRequest) (SharedSource, error) {
	s, err := o.compare(in)
	return s.SharedSource, err
}

// ShareSource offers what differs, with this peer's accept. After a crash, sharing again finishes it.
func (o *Owner) ShareSource(in ShareSourceRequest) (SharedSource, error) {
	o.node.Sharing.Lock()
	defer o.node.Sharing.Unlock()
	s, err := o.compare(in)
	if err == nil {
		err = o.node.Community.Publish(s.Documents)
	}
	if err != nil {
		return SharedSource{}, err
	}
	var published []keeper.Published
	var offered []string
	for _, d := range s.Documents {
		offered = append(offered, d.Claims...)
		p := keeper.Published{Name: d.Document, Namespace: s.namespace, Source: s.source, Current: d.Current, Past: d.Past}
		if d.From != "" {
			moved := p
			moved.Name, moved.Deleted = d.From, true
			published = append(published, moved)
		}
		if p.Deleted = d.Change == member.Retracted; !p.Deleted {
			own := s.own[d.Document]
			p.Version, p.Expires, p.Blocks = document.Digest(own.Text), own.Expires, own.Blocks
		}
		if d.Change != member.Left {
			published = append(published, p)
		}
	}
	return s.SharedSource, errors.Join(o.gate().NotePublished(published), o.gate().NoteVote("offer", offered...))
}

// HandOver waits a while until another member holds all that this peer has signed, and reports whether one does.
func (o *Owner) HandOver(ctx context.Context) bool { return o.node.Community.HandOver(ctx) }

func (o *Owner) compare(in ShareSourceRequest) (s sharing, _ error) {
	served, errServed := o.gate().ServedDocuments(in.Source, in.Namespace)
	history, errHistory := o.gate().PublishedFrom(in.Source)
	expires, errExpires := o.expiry(in.Expires)
	if err := errors.Join(errServed, errHistory, errExpires); err != nil {
		return s, err
	}
	history = slices.DeleteFunc(history, func(p keeper.Published) bool { return in.Namespace != "" && p.Namespace != in.Namespace })
	s, err := placeOf(in, served, history)
	if err != nil {
		return s, err
	}
	c := member.Collection{
		Name: s.Collection, Documents: s.name(served), History: map[string]member.Last{},
		Expires: expires, Forever: in.Expires == Never, Append: in.Append, Force: in.Force,
	}
	for _, p := range history {
		if document.Collection(p.Name) == c.Name && p.Namespace == s.namespace {
			c.History[p.Name] = member.Last{Version: p.Version, Expires: p.Expires, Deleted: p.Deleted}
		}
	}
	if s.Documents, err = o.node.Community.Compare(c); err != nil {
		return s, err
	}
	if in.Only != nil {
		offered := 0
		s.Documents = slices.DeleteFunc(s.Documents, func(d member.Difference) bool {
			chosen := slices.Contains(in.Only, d.Key)
			if chosen {
				offered++
			}
			return d.Key != "" && !chosen
		})
		if offered < len(in.Only) {
			return s, invalid("the source or the community's copy has changed since the preview; run the command again")
		}
	}
	for _, d := range s.Documents {
		s.Claims = append(s.Claims, d.Claims...)
	}
	return s, nil
}

// placeOf finds the one namespace that a source is shared from, and the one collection that it goes to.
func placeOf(in ShareSourceRequest, served []keeper.ServedDocument, history []keeper.Published) (sharing, error) {
	var namespaces, collections []string
	for _, d := range served {
		if len(d.Blocks) > 0 {
			namespaces = append(namespaces, d.Scope.Namespace)
		}
	}
	for _, p := range history {
		if collections = append(collections, document.Collection(p.Name)); len(served) == 0 {
			namespaces = append(namespaces, p.Namespace)
		}
	}
	namespaces, collections = slices.Compact(slices.Sorted(slices.Values(namespaces))), slices.Compact(slices.Sorted(slices.Values(collections)))
	switch {
	case len(namespaces) == 0:
		return sharing{}, fmt.Errorf("%w: no source named %q has confirmed documents; run peer import, and then peer confirm --source", gate.ErrNotFound, in.Source)
	case len(namespaces) > 1:
		return sharing{}, invalid(fmt.Sprintf("the source is in the namespaces %s; choose one with --namespace", strings.Join(namespaces, ", ")))
	case len(collections) > 1 && in.Collection == "":
		return sharing{}, invalid(fmt.Sprintf("the source has been shared as %s; choose one with --collection", strings.Join(collections, ", ")))
	}
	s := sharing{source: in.Source, namespace: namespaces[0], own: map[string]keeper.ServedDocument{}}
	s.Collection = cmp.Or(in.Collection, strings.Join(collections, ""), keeper.CollectionOf(in.Source))
	if strings.Contains(s.Collection, "/") || document.CheckName(s.Collection+"/x") != nil {
		return s, invalid(fmt.Sprintf("%.80q cannot name a collection; give a printable name with no slash, with --collection", s.Collection))
	}
	return s, nil
}

// name gives each document its name in the community, which an export may have put in its front matter.
func (s sharing) name(served []keeper.ServedDocument) (documents []member.Local) {
	at := map[string]int{}
	for _, d := range served {
		local := member.Local{Name: s.Collection + "/" + d.Name, Expires: d.Expires}
		if part, ok := document.Parse(d.Text); ok && document.Collection(part.Name) == s.Collection {
			local.Name, d.Text = part.Name, part.Text
		}
		switch local.Text = d.Text; {
		case d.Scope.Subject != "":
			local.Stays = "it is about one subject, so it stays on this peer"
		case len(d.Blocks) == 0:
			local.Stays = "it is not confirmed yet"
		case d.RefusedElsewhere:
			local.Stays = "some of its text was refused in another scope, so it stays on this peer"
		}
		switch i, twice := at[local.Name]; {
		case !twice:
			at[local.Name], documents, s.own[local.Name] = len(documents), append(documents, local), d
		case d.Scope.Subject != "":
		case s.own[local.Name].Scope.Subject != "":
			documents[i], s.own[local.Name] = local, d
		default:
			documents[i].Stays = "two of the source's documents have this name"
		}
	}
	return documents
}

// Readable returns what agents can read, the community's claims included unless a source is given.
func (o *Owner) Readable(namespace, source string) (keeper.Readable, error) {
	var released []string
	for page := (member.Filter{Status: quorum.Confirmed.String(), Limit: scanPage}); source == "" || source == "community"; {
		claims, err := o.Claims(page)
		if err != nil && !errors.Is(err, member.ErrNoCommunity) {
			return keeper.Readable{}, err
		}
		for _, c := range claims {
			if page.After = c.ID; c.Released {
				released = append(released, c.ID)
			}
		}
		if len(claims) < page.Limit {
			break
		}
	}
	return o.gate().Readable(namespace, source, released)
}
