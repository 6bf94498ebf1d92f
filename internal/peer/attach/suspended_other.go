//go:build !linux && !darwin

package attach

// suspended cannot tell here, so a waiting process runs out of patience instead.
func suspended(int) bool { return false }
