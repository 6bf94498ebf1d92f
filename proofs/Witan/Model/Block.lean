/-! Blocks and their lineage: the model of package `internal/tiers/local`. Texts and names are numbers. -/
namespace Witan

abbrev Text := Nat

inductive Use | read | tool (tool parameter : Nat)
  deriving DecidableEq

/-- Blocks that a planner may come to see are numbered apart from those that it never will. -/
inductive Ref | known (n : Nat) | hidden (n : Nat) | claim (n : Nat)
  deriving DecidableEq

/-- A namespace and a subject. Subject 0 is none. -/
structure Place where
  space : Nat := 0
  subject : Nat := 0
  deriving DecidableEq

def Place.reaches (p q : Place) : Bool := p.space == q.space && (q.subject == 0 || q.subject == p.subject)

structure Conversation where
  id : Nat := 0
  agent : Nat := 0
  mediated : Bool := false
  place : Place := {}
  deriving DecidableEq

inductive Label | untrusted | typed | confirmed | composed | community
  deriving DecidableEq

/-- `held` is a note that went back to quarantine. -/
inductive Status | quarantined | held | active | rejected | invalid
  deriving DecidableEq

inductive Source | owner | agent (n : Nat) | tool (n : Nat) | file (n : Nat)
  deriving DecidableEq

structure Block where
  /-- Assigned by `store`. -/
  id : Ref := .hidden 0
  label : Label
  text : Text
  place : Place
  status : Status := .quarantined
  uses : List Use := []
  singleUse : Bool := false
  expired : Bool := false
  /-- Only a note has an author. -/
  author : Option Conversation := none
  /-- Only a block with no parents has a source of its own. -/
  source : Option Source := none
  parents : List Ref := []
  /-- What its conversation had read before it composed this. -/
  seen : List Ref := []

def Block.isNote (b : Block) : Bool := b.author.isSome
def Block.sound (b : Block) : Bool := (b.status == .active || b.status == .quarantined) && !b.expired
def Block.grants (b : Block) (use : Use) : Bool := b.status == .active && !b.expired && use ∈ b.uses

/-- All that can happen to a stored block. -/
inductive Mark
  | revoked
  /-- Something that it depends on was revoked or evicted. -/
  | fallen
  | expired
  | rejected
  /-- A note was accepted, and lives on as the block that confirms it. -/
  | superseded
  deriving DecidableEq

def Block.mark (b : Block) : Mark → Block
  | .revoked => { b with status := .invalid }
  | .expired => { b with expired := true }
  | .fallen =>
    if !b.isNote then { b with status := .invalid }
    else if b.status = .active ∨ b.status = .quarantined then { b with status := .held } else b
  | .rejected => if b.isNote ∧ b.status ≠ .invalid then { b with status := .rejected } else b
  | .superseded => if b.isNote ∧ b.status ≠ .invalid then { b with status := .active, uses := [] } else b

def store (name : Nat → Ref) (blocks : List Block) (b : Block) : List Block :=
  blocks ++ [{ b with id := name blocks.length }]

def markAll (mark : Mark) (ids : List Ref) (blocks : List Block) : List Block :=
  blocks.map fun b => if b.id ∈ ids then b.mark mark else b

/-- Follows at most `fuel` edges, each from parent to child and each once. -/
def follow : (fuel : Nat) → (edges : List (Ref × Ref)) → (found : List Ref) → List Ref
  | 0, _, found => found
  | fuel + 1, edges, found =>
    match edges.find? (·.1 ∈ found) with
    | none => found
    | some edge => follow fuel (edges.erase edge) (edge.2 :: found)

/-- The roots and all their descendants. -/
def fallout (edges : List (Ref × Ref)) (roots : List Ref) : List Ref := follow edges.length edges roots

end Witan
