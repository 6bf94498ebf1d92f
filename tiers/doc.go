// Package tiers holds a peer's two tiers of memory, on one embedded Pebble
// database:
//
//   - [github.com/witan/witan/tiers/local] keeps this peer's own blocks,
//     their lineage and the ledger.
//   - [github.com/witan/witan/tiers/shared] keeps the community's signed
//     records, and each claim's status and release.
//
// Programs reach both through package witan, which opens them behind the gate.
package tiers
