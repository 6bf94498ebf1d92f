// Package version names the release.
package version

import "runtime/debug"

// Release is the tag that this source has, or will get.
const Release = "v0.2.0"

// Build returns the name that Go gave a build from any other commit than the
// tagged one. It is empty for that one, and where Go recorded no commit.
func Build() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != Release && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return ""
}
