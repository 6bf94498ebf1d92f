package profile

import (
	"embed"
	"strings"
)

//go:embed shipped/*.toml
var shipped embed.FS

// Shipped returns the profile of that name that comes with the peer, if there is one.
func Shipped(name string) (spec Spec, ok bool) {
	text, err := shipped.ReadFile("shipped/" + name + ".toml")
	return Spec{Text: string(text), Partial: true}, err == nil
}

// ShippedNames lists those that there are.
func ShippedNames() (names []string) {
	files, _ := shipped.ReadDir("shipped") // it is embedded
	for _, file := range files {
		names = append(names, strings.TrimSuffix(file.Name(), ".toml"))
	}
	return names
}
