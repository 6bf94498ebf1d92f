//go:build !purego

package zip215

import "golang.org/x/sys/cpu"

var hasADX = cpu.X86.HasADX && cpu.X86.HasBMI2

//go:noescape
func multiply(e, a, b *element)
