//go:build !amd64 || purego

package zip215

func multiply(e, a, b *element) { multiplyInGo(e, a, b) }
