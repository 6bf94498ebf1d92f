package child

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// network is what a peer needs to reach models and wrapped servers.
var network = []string{
	"HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy", "SSL_CERT_FILE", "SSL_CERT_DIR",
}

// PeerEnvironment is the part of this process's environment for a peer that outlives it.
func PeerEnvironment() []string {
	env := []string{}
	for _, name := range slices.Concat(inherited, network) {
		value, ok := os.LookupEnv(name)
		if name == "PATH" {
			value = Path()
		}
		if ok {
			env = append(env, name+"="+value)
		}
	}
	return env
}

// Path is PATH without the entries that depend on the working directory.
func Path() string {
	folders := slices.DeleteFunc(filepath.SplitList(os.Getenv("PATH")), func(folder string) bool { return !filepath.IsAbs(folder) })
	return strings.Join(folders, string(filepath.ListSeparator))
}

// Passed returns the names among env's entries whose values come from the peer's environment.
func Passed(env []string) []string {
	return slices.DeleteFunc(slices.Clone(env), func(entry string) bool { return strings.Contains(entry, "=") })
}

// Borrow adds another process's variables to this one's. Unless replace is set, those that it has stay.
func Borrow(values map[string]string, replace bool) {
	for name, value := range values {
		if _, set := os.LookupEnv(name); replace || !set {
			_ = os.Setenv(name, value) // a name that cannot be set is reported where it is needed
		}
	}
}
