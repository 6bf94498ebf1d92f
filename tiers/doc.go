// Package tiers describes what a peer's two tiers of memory hold.
//
// The local tier keeps each [Block] of this peer's own, with its [Derivation].
// The shared tier keeps the community's signed records, which package endorse
// defines. A claim that it releases is looked up at each use, under the label
// [Community], and is never copied into the local tier.
//
// Programs reach both through package witan, which opens them behind the gate.
package tiers
