/-! Blocks and their lineage: the model of package `internal/tiers/local`. Texts and names are numbers. -/
namespace Witan

abbrev Text := Nat

/-- A list's entries are the blocks that are trusted for it. `call` is the use of a call as a whole. -/
inductive Use | read | tool (tool parameter : Nat) | list (n : Nat) | call (tool : Nat)
  deriving DecidableEq

/-- Blocks are numbered by subject, and those that a planner may come to see apart from those that it never will. -/
inductive Ref | known (subject n : Nat) | hidden (subject n : Nat) | claim (n : Nat)
  deriving DecidableEq

def Ref.subject : Ref → Nat
  | .known subject _ | .hidden subject _ => subject
  | .claim _ => 0

/-- A scope: a namespace and a subject. Subject 0 is none, which is wider than any. -/
structure Place where
  space : Nat := 0
  subject : Nat := 0
  deriving DecidableEq

def Place.covers (p q : Place) : Bool := p.space == q.space && (p.subject == 0 || p.subject == q.subject)

/-- What is under `subject` may rest on what is under `other`. -/
def sees (subject other : Nat) : Bool := other == 0 || other == subject

/-- A mediated agent reads only what is trusted, a guarded one also its tools' output, and an open one who knows what. -/
inductive AgentKind | open | mediated | guarded
  deriving DecidableEq

structure Conversation where
  id : Nat := 0
  agent : Nat := 0
  kind : AgentKind := .open
  /-- Where it writes. -/
  place : Place := {}
  /-- The namespaces that its agent reads. -/
  spaces : List Nat := [0]
  deriving DecidableEq

def Conversation.mediated (c : Conversation) : Bool := c.kind == .mediated
def Conversation.guarded (c : Conversation) : Bool := c.kind == .guarded

inductive Label | untrusted | typed | confirmed | composed | community
  deriving DecidableEq

/-- `held` is a note that went back to quarantine. `accepted` is untrusted text that has a confirmed copy. -/
inductive Status | quarantined | held | active | accepted | rejected | invalid
  deriving DecidableEq

inductive Source | owner | frontEnd | agent (n : Nat) | tool (n : Nat) | file (n : Nat)
  deriving DecidableEq

structure Block where
  /-- Assigned by `store`. -/
  id : Ref := .hidden 0 0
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
def Block.isEvidence (b : Block) : Bool := b.source matches some (.file _) | some (.tool _)
def Block.live (b : Block) : Bool := b.status == .active || b.status == .quarantined || b.status == .accepted
def Block.sound (b : Block) : Bool := b.live && !b.expired
def Block.waits (b : Block) : Bool := b.status == .quarantined || b.status == .held
def Block.grants (b : Block) (use : Use) : Bool := b.status == .active && !b.expired && use ∈ b.uses

/-- Where a request from `asker` about this text is decided: in the text's own namespace, and for that subject alone. -/
def Block.scope (b : Block) (asker : Place) : Place :=
  ⟨b.place.space, if b.place.subject = 0 then asker.subject else b.place.subject⟩

/-- All that can happen to a stored block. -/
inductive Mark
  | revoked
  /-- Something that it depends on was revoked or evicted. -/
  | fallen
  | expired
  | rejected
  /-- A person accepted it, and it lives on as the block that confirms it. -/
  | accepted
  deriving DecidableEq

def Block.mark (b : Block) : Mark → Block
  | .revoked => { b with status := .invalid }
  | .expired => { b with expired := true }
  | .fallen => { b with status := if !b.isNote then .invalid else if b.live then .held else b.status }
  | .rejected => { b with status := if b.isNote && b.waits then .rejected else b.status }
  | .accepted => { b with status := if b.isNote then .active else .accepted, uses := [] }

def count (blocks : List Block) (subject : Nat) : Nat := blocks.countP (·.id.subject == subject)

def store (name : Nat → Nat → Ref) (blocks : List Block) (b : Block) : List Block :=
  blocks ++ [{ b with id := name b.place.subject (count blocks b.place.subject) }]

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
def affected (edges : List (Ref × Ref)) (roots : List Ref) : List Ref := follow edges.length edges roots

end Witan
