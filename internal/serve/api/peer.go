package api

import (
	"context"
	"os"

	"github.com/witan/witan/internal/peer/home"
	"github.com/witan/witan/internal/peer/owner"
)

// Status reports on the peer.
var Status = get("status", "/v1/status", "The peer at a glance",
	func(ctx context.Context, o *owner.Owner, _ None) (owner.Status, error) {
		status, err := o.Status()
		options := serverOf(ctx).options
		status.Holder, status.Process, status.API = options.Holder, os.Getpid(), options.URL
		return status, err
	})

// SettingQuery selects one key, or all.
type SettingQuery struct {
	Key string `query:"key"`
}

// Settings lists settings with their values.
var Settings = get("list-settings", "/v1/config", "List the settings",
	func(_ context.Context, o *owner.Owner, in SettingQuery) ([]home.Entry, error) {
		return o.Settings(in.Key)
	})

// SettingChange gives a key a value, or with none returns it to its default.
type SettingChange struct {
	Key   string  `json:"key"`
	Value *string `json:"value,omitempty" doc:"Leave it out to return to the default"`
}

// ChangeSetting saves a setting and applies it at once.
var ChangeSetting = post("change-setting", "/v1/config", "Change a setting",
	func(_ context.Context, o *owner.Owner, in SettingChange) ([]home.Entry, error) {
		if err := o.ChangeSetting(in.Key, in.Value); err != nil {
			return nil, err
		}
		return o.Settings(in.Key)
	})
