// Package gate is what crosses the gate between a planner (an agent's language
// model) and everything untrusted. There are three parties:
//
//   - A planner sends an [Op] and gets a [Reply], which is made by fixed code
//     and holds no untrusted text, unless the agent is a guarded one. It reaches the world through a [Tool].
//   - A [Reviewer] is shown a [Pane] and gives a [Verdict]. That is the only
//     way out of quarantine.
//   - The owner types a [Memory], imports each [Piece] of a source, and revokes.
//
// The JSON of these types is that of the command line, the HTTP API and MCP.
// Programs open a peer, and with it a gate, through package witan.
package gate
