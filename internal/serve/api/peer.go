package api

import (
	"context"

	"github.com/witan/witan/internal/peer/home"
	"github.com/witan/witan/internal/peer/node"
)

// Status reports on the peer.
var Status = get("status", "/v1/status", "The peer at a glance",
	func(ctx context.Context, n *node.Node, _ None) (node.Status, error) {
		status, err := n.Status()
		status.API = serverOf(ctx).options.URL
		return status, err
	})

// SettingQuery selects one key, or all.
type SettingQuery struct {
	Key string `query:"key"`
}

// Settings lists settings with their values.
var Settings = get("list-settings", "/v1/config", "List the settings",
	func(_ context.Context, n *node.Node, in SettingQuery) ([]home.Entry, error) {
		return n.Home.Config.Entries(in.Key)
	})

// SettingChange gives a key a value, or with none returns it to its default.
type SettingChange struct {
	Key   string  `json:"key"`
	Value *string `json:"value,omitempty" doc:"Leave it out to return to the default"`
}

// ChangeSetting saves a setting and applies it at once.
var ChangeSetting = post("change-setting", "/v1/config", "Change a setting",
	func(_ context.Context, n *node.Node, in SettingChange) (_ []home.Entry, err error) {
		if in.Value == nil {
			err = n.Home.Config.Unset(in.Key)
		} else {
			err = n.Home.Config.Set(in.Key, *in.Value)
		}
		if err != nil {
			return nil, err
		}
		n.Log.Info("setting changed", "key", in.Key)
		return n.Home.Config.Entries(in.Key)
	})
