import Witan.Model.Block

/-! What the owner says of a tool, and what a conversation's task holds. -/
namespace Witan

/-- A tool with no profile has an `unknown` effect. -/
inductive Effect | unknown | read | write | high
  deriving DecidableEq

/-- Where a target's authority may come from. A `rule` is a domain or a folder. -/
inductive Authority | request | list (n : Nat) | rule (n : Nat) | max (most : Nat)
  deriving DecidableEq

structure Profile where
  effect : Effect := .unknown
  /-- The parameters that say who or what a call affects, each with its sources. -/
  targets : List (Nat × List Authority) := []
  /-- The parameters that are the message itself. -/
  content : List Nat := []
  isPrivate : Bool := false
  /-- A call with no target affects only the owner's own things. -/
  untargeted : Bool := false
  /-- The owner marked the whole tool safe, or of high impact, with or without a profile. -/
  markedSafe : Bool := false
  markedHigh : Bool := false

/-- A request only `mentioned` a number or a very short word, which it may hold by chance. -/
inductive Naming | unnamed | mentioned | named
  deriving DecidableEq

/-- Why a call needs review as a whole, whatever its values have earned. -/
inductive Doubt | notInTask | noTarget | readPrivate | alwaysAsks
  deriving DecidableEq

/-- The owner's request to a conversation. (A `Request` is a question for reviewers.) -/
structure Brief where
  words : Text
  /-- The tools that the task may use, if it says. -/
  tools : Option (List Nat)
  deriving DecidableEq

def Brief.lists (b : Brief) (tool : Nat) : Bool := b.tools.any (tool ∈ ·)

/-- What has been allowed or done in a task. The next request clears all of it. -/
inductive Entry
  | permitted (use : Use) (text : Text) (grant : Ref)
  | waived (tool : Nat) (doubt : Doubt)
  | sent (use : Use) (text : Text)
  deriving DecidableEq

/-- How far a person's accept of a call reaches. A `plain` one does not say. -/
inductive Reach | plain | once | task | always
  deriving DecidableEq

end Witan
