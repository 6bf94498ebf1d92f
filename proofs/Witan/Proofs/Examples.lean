import Witan.Proofs.Action
import Witan.Proofs.Reasoning
import Witan.Proofs.Revocation
import Witan.Proofs.Quorum

/-! The theorems are not vacuous: things do get through, and each check is needed. -/
namespace Witan.Examples

/-- A planner that follows a script, whatever it is told. -/
def script (ops : List Op) : Planner := fun replies => ({}, ops.getD replies.length (.search 0))

/-- A world whose tools return `output`, and in which each turn's events are listed. -/
def world (output : Text) (events : List (List Event)) (turn : Nat) : World :=
  { tool := fun _ => output, events := fun _ => events.getD turn [] }

def lookUp : Op := .call 0 [(0, .literal 1)]
def pay : Op := .call 1 [(0, .handle 0)]
def setup : Setup := { sensitive := (· != .tool 0 0) }

/-- A tool returns 42. Paying it waits for a reviewer, and runs once the reviewer has accepted. -/
theorem a_confirmed_value_reaches_a_tool :
    let r := run setup (script [lookUp, pay, pay]) (world 42 [[], [], [.accept 0 []]]) 3
    r.replies.reverse = [.handle 0, .pending, .handle 1] ∧ r.sent = [(.tool 1 0, 42)] := by decide +kernel

/-- Theorem 2's premise can be met by runs whose untrusted content differs. -/
theorem different_content_can_share_a_transcript :
    let r (output : Text) := run setup (script [lookUp, .recall (.hidden 0), pay]) (world output []) 3
    (r 41).transcript = (r 42).transcript ∧ (r 41).state.blocks.map (·.text) ≠ (r 42).state.blocks.map (·.text) := by
  decide +kernel

/-- If the gate asks only whether a text is trusted, and not for what, a planner can pay whatever it may read. -/
theorem action_integrity_needs_the_use_check : ¬ ActionIntegrity { setup with checksUse := false } := by
  intro holds
  have ⟨turn, listed, fact, mem, vouches⟩ :=
    holds (script [.call 1 [(0, .literal 7)]]) (world 0 [[.remember 7 [] {}]]) 1 1 0 7 rfl (by decide +kernel)
  cases List.mem_singleton.mp listed
  cases List.mem_singleton.mp mem
  exact absurd vouches.2 (by decide)

/-- If `recall` ignores labels, a tool's output reaches the planner with no decision. -/
theorem reasoning_integrity_needs_the_label_check : ¬ ReasoningIntegrity { setup with checksLabel := false } :=
  fun holds => absurd (holds (script [lookUp, .recall (.hidden 0)]) (world 41 []) (world 42 []) 2 (by decide +kernel))
    (by decide +kernel)

/-- Revoking a file takes the block confirmed from it and the note written after reading that, and spares the rest. -/
theorem a_revocation_takes_something :
    let events := [[.import 0 5 {}, .confirm (.hidden 0) .read, .remember 6 [] {}], [], [], [.revokeSource (.file 0)]]
    let texts := fun | .blocks blocks => blocks.map (·.text) | (_ : Reply) => []
    (run setup (script [.recall (.known 0), .write 9]) (world 0 events) 4).replies.reverse.map texts =
      [[5], [], [5, 6, 9], [6]] := by decide +kernel

open Quorum in
/-- Theorem 5 needs its dispute to be later: one that is dated before the accepts counts as a reject. -/
theorem only_a_later_dispute_always_suspends :
    let status := (Rule.margin { quorum := 2, weight := 1, evict := 2 }).status id
    let accepts : List Verdict := [⟨1, 1, .accept⟩, ⟨2, 2, .accept⟩, ⟨3, 3, .accept⟩]
    status accepts = .confirmed ∧ status (⟨4, 4, .dispute⟩ :: accepts) = .disputed ∧
      status (⟨0, 4, .dispute⟩ :: accepts) = .confirmed := by decide +kernel

end Witan.Examples
