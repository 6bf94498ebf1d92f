//go:build !amd64 || purego

package zip215

import "filippo.io/edwards25519/field"

func raiseWide([]field.Element) bool { return false }
