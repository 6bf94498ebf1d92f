// Package faults holds only tests. They run whole peers, with real keys, Pebble
// and libp2p, on disks that lose power or fill up and on clocks that jump.
package faults
