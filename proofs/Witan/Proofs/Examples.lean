import Witan.Proofs.Isolation
import Witan.Proofs.Persistence
import Witan.Proofs.Reasoning
import Witan.Proofs.Revocation
import Witan.Proofs.Quorum
import Witan.Proofs.Total

/-! The theorems are not vacuous: things do get through, and each check is needed. -/
namespace Witan.Examples

/-- A planner that follows a script, whatever it is told. -/
def script (ops : List Op) : Planner := fun replies => ({}, ops.getD replies.length (.search 0))

/-- A world whose tools return `output`, and in which each turn's events are listed. -/
def world (output : Text) (events : List (List Event)) (turn : Nat) : World :=
  { tool := fun _ => output, events := fun _ => events.getD turn [] }

def lookUp : Op := .call 0 [(0, .literal 1)]
def pay : Op := .call 1 [(0, .handle 1)]
def setup : Setup := { sensitive := (· != .tool 0 0) }

/-- A tool returns 42. Paying it waits for a reviewer, and runs once the reviewer has accepted. -/
theorem a_confirmed_value_reaches_a_tool :
    let r := run setup (script [lookUp, pay, pay]) (world 42 [[], [], [.accept 0 0 [] .plain]]) 3
    r.replies.reverse = [.handle 1, .pending, .handle 2] ∧ r.sent = [(.tool 1 0, 42)] := by decide +kernel

/-- Theorem 2's premise can be met by runs whose untrusted content differs. -/
theorem different_content_can_share_a_transcript :
    let r (output : Text) := run setup (script [lookUp, .recall (.hidden 0 0), pay]) (world output []) 3
    (r 41).transcript = (r 42).transcript ∧ (r 41).state.blocks.map (·.text) ≠ (r 42).state.blocks.map (·.text) := by
  decide +kernel

/-- If the gate asks only whether a text is trusted, and not for what, a planner can pay whatever it may read. -/
theorem action_integrity_needs_the_use_check : ¬ ActionIntegrity { setup with checksUse := false } := by
  intro holds
  let call : Call := { steps := [.event (.remember 7 [] {})], conversation := {}, tool := 1, arguments := [(0, .literal 7)] }
  have unvouched {cfg} : ¬ Happened cfg call.steps fun s e => e.Vouches cfg s 7 (.tool 1 0) := by
    rintro ⟨_, _, within, vouches⟩
    cases List.mem_singleton.mp (within.subset List.mem_cons_self)
    exact absurd vouches.2 (by decide)
  cases holds call 0 7 rfl (by decide +kernel) with
  | given h => exact unvouched (Happened.imp h fun _ _ => And.left)
  | forTask h => exact unvouched (h.happened.imp fun _ _ => And.left)
  | once _ h => exact unvouched h
  | listed source | named source | ruled source | within source => cases source

/-- If `recall` ignores labels, a tool's output reaches the planner with no decision. -/
theorem reasoning_integrity_needs_the_label_check : ¬ ReasoningIntegrity { setup with checksLabel := false } :=
  fun holds => absurd (holds (script [lookUp, .recall (.hidden 0 0)]) (world 41 []) (world 42 []) 2 (fun _ => rfl) (by decide +kernel))
    (by decide +kernel)

/-- Revoking a file takes the block confirmed from it and the note written after reading that, and spares the rest. -/
theorem a_revocation_takes_something :
    let events := [[.import 0 5 {}, .confirm (.hidden 0 0) .read, .remember 6 [] {}], [], [], [.revokeSource (.file 0) none]]
    let texts := fun | .blocks blocks => blocks.map (·.text) | (_ : Reply) => []
    (run setup (script [.recall (.known 0 0), .write 9]) (world 0 events) 4).replies.reverse.map texts =
      [[5], [], [5, 6, 9], [6]] := by decide +kernel

/-! ### Subjects -/

def about (subject : Nat) (kind := AgentKind.mediated) : Conversation := { id := subject, kind, place := ⟨0, subject⟩ }

/-- Steps in the order in which they happen, turned round. -/
def inOrder (steps : List Step) : List Step := steps.reverse

def writes (c : Conversation) (text : Text) : Step := .act {} c (.write text)
def searches (c : Conversation) : Step := .act {} c (.search 0)

/-- The texts in each reply under a subject, in order. -/
def textsTold (subject : Nat) (steps : List Step) : List (List Text) :=
  (replies setup subject steps).reverse.map (·.1.released.map (·.text))

def subjectOneRefusesFive : List Step := [writes (about 1 .open) 5, .event (.reject 1 0)]

/-- Theorem 6's premises can be met: a reject stops a text under one subject, and another keeps and reads it. -/
theorem a_reject_stays_with_its_subject :
    let shared := [.event (.remember 6 [] {}), writes (about 2) 5, searches (about 2)]
    let (busy, quiet) := (inOrder (subjectOneRefusesFive ++ shared ++ [writes (about 1) 5]), inOrder shared)
    busy.filter (·.subject != 1) = quiet.filter (·.subject != 1) ∧ contained setup 1 busy ∧ contained setup 1 quiet ∧
      (replies setup 1 busy).head? = some (.reject, []) ∧ textsTold 2 busy = [[], [6, 5]] :=
  ⟨rfl, by decide +kernel⟩

/-- Theorem 6 needs both exceptions: an upheld flag takes wider text from everyone, and a subject's no makes a wider note wait. -/
theorem isolation_needs_its_exceptions :
    let flagged := [.event (.remember 6 [] {}), .act {} (about 1) (.flag (.known 0 0) 1), .event (.accept 1 0 [] .plain), searches (about 2)]
    let doubted := subjectOneRefusesFive ++ [writes (about 0) 5, searches (about 2)]
    ∀ steps ∈ [inOrder flagged, inOrder doubted], textsTold 2 steps ≠ textsTold 2 (steps.filter (·.subject != 1)) := by
  decide +kernel

/-! ### Persistence -/

/-- A mediated conversation's note reaches another at once, and an open one's once it is accepted. -/
theorem notes_do_persist :
    textsTold 1 (inOrder [writes (about 0) 4, writes (about 0 .open) 5, searches (about 1), .event (.accept 0 0 [] .plain), searches (about 1)]) =
      [[4], [4, 5]] := by decide +kernel

/-- If `recall` ignores labels, an open conversation's waiting note reaches another. -/
theorem persistence_needs_the_label_check : ¬ NothingPersistsUnreviewed { setup with checksLabel := false } := by
  intro holds
  have trusted := holds [.act {} (about 1) (.recall (.known 0 0)), writes (about 0 .open) 5] (about 1) 5
    ⟨_, _, _, List.suffix_refl _, by decide +kernel⟩ (by simp [Wrote, writes, about, Op.Writes])
  cases trusted with
  | decided within => simpa [writes] using within.subset List.mem_cons_self
  | composed within mediated =>
    have := within.subset List.mem_cons_self
    simp_all [writes, about, Conversation.mediated]

/-! ### The quorum rules -/

open Quorum in
/-- Theorem 5 needs its dispute to be later: one that is dated before the accepts counts as a reject. -/
theorem only_a_later_dispute_always_suspends :
    let status := (Rule.margin { quorum := 2, weight := 1, evict := 2 }).status id
    let accepts : List Verdict := [⟨1, 1, .accept⟩, ⟨2, 2, .accept⟩, ⟨3, 3, .accept⟩]
    status accepts = .confirmed ∧ status (⟨4, 4, .dispute⟩ :: accepts) = .disputed ∧
      status (⟨0, 4, .dispute⟩ :: accepts) = .confirmed := by decide +kernel

end Witan.Examples
