import Witan.Model.Memory

/-! The quarantine, a whole peer, and the changes that a step can make to it. -/
namespace Witan

inductive Kind | note | lesson | flag (target : Ref) | forget (target : Ref) | confirm | call
  deriving DecidableEq

/-- What an accept would take away. -/
def Kind.target? : Kind → Option Ref
  | .flag target | .forget target => some target
  | _ => none

/-- All that an accept would allow. Outside a call, the planner also gets to read the value. -/
def Kind.uses (kind : Kind) (use : Use) : List Use := if kind = .call ∨ use = .read then [use] else [.read, use]

/-- One use in a request, with the blocks that could fill it. -/
structure Value where
  leaf : Nat := 0
  use : Use
  candidates : List Ref
  byHandle : Bool := false

/-- Every text that could fill one value of a call or a confirm. -/
structure Slot where
  use : Use
  texts : List Text
  /-- A handle with nothing behind it, or the answer on one would give away every other. -/
  empty : Option Nat := none
  deriving DecidableEq

/-- What a retry must match. A no to a call is kept under its slots alone. -/
structure Key where
  kind : Kind
  agent : Nat := 0
  place : Place
  tool : Nat := 0
  slots : List Slot := []
  /-- The leaves that need authority or a decision. -/
  gated : List Nat := []
  deriving DecidableEq

/-- `over` is cancelled, or accepted and used up. -/
inductive Progress | waiting | accepted | rejected | over
  deriving DecidableEq

structure Request where
  /-- Counts its subject's requests. Assigned when it is filed. -/
  number : Nat := 0
  key : Key
  values : List Value
  /-- What a reviewer is shown besides the candidates. -/
  context : List Ref := []
  progress : Progress := .waiting
  /-- The block that an accept made for each leaf. -/
  grants : List (Nat × Ref) := []
  /-- The rest is for a call: who made it, under which request, and why it waits as a whole. -/
  asker : Conversation := {}
  brief : Option Ref := none
  doubts : List Doubt := []
  /-- One of its targets may be a protected file. -/
  protects : Bool := false

def Request.subject (r : Request) : Nat := r.key.place.subject
def Request.conversation (r : Request) : Conversation := { r.asker with place := r.key.place }
def Request.shown (r : Request) : List Ref := r.context ++ r.values.flatMap (·.candidates)

/-- The half of a peer that untrusted content can shape. -/
structure Quarantine where
  blocks : List Block := []
  /-- The edges from each accepted block to the block that confirmed it. -/
  confirmations : List (Ref × Ref) := []
  handles : List ((Conversation × Nat) × List Ref) := []
  requests : List Request := []
  refusals : List (Refusal (List Slot)) := []

/-- All that can change a `Quarantine`. -/
inductive Filing
  | kept (block : Block)
  | marked (mark : Mark) (id : Ref)
  | confirmed (original copy : Ref)
  | bound (holder : Conversation) (handle : Nat) (ids : List Ref)
  | asked (request : Request)
  | advanced (key : Key) (number : Nat) (progress : Progress) (grants : List (Nat × Ref))
  /-- Ends every waiting request that shows the block. -/
  | cancelled (id : Ref)
  | refused (call : List Slot) (place : Place)
  | lifted (call : List Slot) (place : Place)

namespace Quarantine
variable (q : Quarantine)

def file : Filing → Quarantine
  | .kept b => { q with blocks := store .hidden q.blocks b }
  | .marked mark id => { q with blocks := markAll mark [id] q.blocks }
  | .confirmed original copy => { q with confirmations := (original, copy) :: q.confirmations }
  | .bound c handle ids => { q with handles := ((c, handle), ids) :: q.handles }
  | .asked r =>
    { q with requests := q.requests ++ [{ r with number := q.requests.countP (·.subject == r.subject), progress := .waiting }] }
  | .advanced key number progress grants => { q with requests := q.requests.map fun r =>
      if r.key = key ∧ r.number = number then { r with progress, grants } else r }
  | .cancelled id => { q with requests := q.requests.map fun r =>
      if id ∈ r.shown ∧ r.progress = .waiting then { r with progress := .over } else r }
  | .refused call place => { q with refusals := refuse q.refusals ⟨call, place, none, .rejected⟩ }
  | .lifted call place => { q with refusals := lift q.refusals call place [none] }

def only (keep : Nat → Bool) : Quarantine where
  blocks := q.blocks.filter (keep ·.id.subject)
  confirmations := q.confirmations.filter (keep ·.2.subject)
  handles := q.handles.filter (keep ·.1.1.place.subject)
  requests := q.requests.filter (keep ·.subject)
  refusals := q.refusals.filter (keep ·.place.subject)

/-- The id of a block that is about to be kept, after `skip` others. -/
def nextId (subject skip : Nat) : Ref := .hidden subject (count q.blocks subject + skip)

def latest (key : Key) : Option Request := q.requests.reverse.find? (·.key == key)

def progress (key : Key) : Progress := ((q.latest key).map (·.progress)).getD .over

end Quarantine

structure Change where
  facts : List Fact := []
  filings : List Filing := []

def Change.and (a b : Change) : Change := ⟨a.facts ++ b.facts, a.filings ++ b.filings⟩

structure State where
  memory : Memory := {}
  quarantine : Quarantine := {}

namespace State
variable (s : State)

def apply (change : Change) : State := ⟨change.facts.foldl .learn s.memory, change.filings.foldl .file s.quarantine⟩

def only (keep : Nat → Bool) : State := ⟨s.memory.only keep, s.quarantine.only keep⟩

/-- The rows on which a step under a subject is decided: that subject's, and those of none. -/
def view (subject : Nat) : State := s.only (sees subject)

def blocks : List Block := s.memory.blocks ++ s.quarantine.blocks

def find (ids : List Ref) : List Block := ids.filterMap fun id => s.blocks.find? (·.id == id)

/-- The blocks behind a handle that are still sound and in scope. -/
def behind (c : Conversation) (handle : Nat) : List Block :=
  (s.find ((s.quarantine.handles.lookup (c, handle)).getD [])).filter fun b => b.sound && b.place.space ∈ c.spaces

/-- The blocks that can still fill a value. A person can change a reject, and restore a held note. A whole call has no expiry. -/
def candidates (v : Value) : List Block :=
  (s.find v.candidates).filter fun b => b.status != .invalid && (!b.expired || v.use matches .call _)

/-- The edges from each block to those that were made from it. -/
def derivations : List (Ref × Ref) := s.blocks.flatMap (fun b => b.parents.map (·, b.id)) ++ s.quarantine.confirmations

/-- Those, and the edges from all that a conversation has read to what it composes afterwards. -/
def lineage : List (Ref × Ref) := s.derivations ++ s.blocks.flatMap fun b => b.seen.map (·, b.id)

end State
end Witan
