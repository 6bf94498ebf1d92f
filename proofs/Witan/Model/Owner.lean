import Witan.Model.Gate

/-! What happens between a planner's operations: the acts of the owner, reviewers, community and clock. -/
namespace Witan

inductive Event
  | remember (text : Text) (uses : List Use) (place : Place)
  | import (file : Nat) (text : Text) (place : Place)
  | accept (request : Nat) (picks : List Ref)
  | reject (request : Nat)
  | confirm (block : Ref) (use : Use)
  | revoke (blocks : List Ref)
  | revokeSource (source : Source)
  | expire (block : Ref)
  | claim (claim : Claim)

/-- The result of an event: what memory learns, and the new quarantine. -/
abbrev Change := List Fact × Quarantine

namespace State
variable (cfg : Setup) (s : State)

/-- The edges from each block to those that were made from it. -/
def derivations : List (Ref × Ref) := s.blocks.flatMap (fun b => b.parents.map (·, b.id)) ++ s.quarantine.confirmations

/-- Those, and the edges from all that a conversation has read to what it composes afterwards. -/
def lineage : List (Ref × Ref) := s.derivations ++ s.blocks.flatMap fun b => b.seen.map (·, b.id)

def rootsOf (source : Source) : List Ref := (s.blocks.filter (·.source == some source)).map (·.id)

/-- Tells memory which of its own blocks are marked, and nothing if none is. -/
def tell (mark : Mark) (ids : List Ref) : List Fact :=
  let known := (s.memory.blocks.map (·.id)).filter (· ∈ ids)
  if known = [] then [] else [.marked mark known]

/-- Marks the blocks in quarantine, and cancels the requests that show any block whose status changes. -/
def strike (mark : Mark) (ids : List Ref) (q : Quarantine) : Quarantine :=
  let changed := s.blocks.filter fun b => b.id ∈ ids && (b.mark mark).status != b.status
  Quarantine.cancel { q with blocks := markAll mark ids q.blocks } (changed.map (·.id))

def taint (ids : List Ref) : List Fact := (s.memory.seen.filter (·.2 ∈ ids)).map (.tainted ·.1)

def revoke (roots : List Ref) (q : Quarantine) : Change :=
  let fallen := fallout s.lineage roots
  (s.tell .revoked roots ++ s.tell .fallen fallen ++ s.taint fallen,
    s.strike .fallen fallen (s.strike .revoked roots q))

/-- An eviction is not final, so it spares this peer's own copies of the claim, which are only suspended. -/
def evict (claim : Claim) : Change :=
  let copies := s.memory.blocks.filter fun b =>
    b.label == .confirmed && b.text == claim.text && claim.use ∈ b.uses && s.memory.suspends b claim.use
  let roots := .claim claim.id :: copies.map (·.id)
  let touched := fallout s.lineage roots
  let fallen := touched.filter (· ∉ roots)
  (s.tell .fallen fallen ++ s.taint touched, s.strike .fallen fallen s.quarantine)

/-- The blocks that can still fill a value. The owner can change a reject. -/
def candidates (v : Value) : List Block := (s.find v.candidates).filter fun b => b.status != .invalid && !b.expired

/-- The one candidate that a reviewer means for each value, if it may be accepted. -/
def picked (r : Request) (picks : List Ref) : Option (List (Value × Block)) :=
  r.values.mapM fun v =>
    let allowed (b : Block) := (r.key.kind.uses v.use).all fun use =>
      cfg.mayReview use b.text && (r.key.kind matches .flag _ || !s.memory.objects b.text use)
    match (s.candidates v).filter fun b => b.id ∈ picks || !v.candidates.any (· ∈ picks) with
    | [b] => if allowed b then some (v, b) else none
    | _ => none

/-- A verdict on a note decides its fate, unless it was only a value in a call. -/
def settleNotes (r : Request) (mark : Mark) (blocks : List Block) : List Fact :=
  if r.key.kind = .call then [] else s.tell mark ((blocks.filter (·.isNote)).map (·.id))

def grantIds (count : Nat) : List Ref := (List.range' s.memory.blocks.length count).map .known

/-- Makes a confirmed block for each accepted value. Nothing else makes one. -/
def grant (r : Request) (picked : List (Value × Block)) (q : Quarantine) : Change :=
  let known (b : Block) := b.id matches .known _
  (s.settleNotes r .superseded (picked.map (·.2)) ++ picked.map fun (v, b) =>
    .accepted b.text (r.key.kind.uses v.use) r.key.place (!cfg.reusable v.use) (if known b then [b.id] else []),
   { q with confirmations := (picked.map (·.2.id)).zip (s.grantIds picked.length) ++ q.confirmations })

def waiting (n : Nat) : Option Request := s.quarantine.requests[n]?.filter (·.progress == .waiting)

def accept (n : Nat) (picks : List Ref) : Option Change := do
  let r ← s.waiting n
  let picked ← s.picked cfg r picks
  let q := s.quarantine.advance n .accepted ((picked.map (·.1.leaf)).zip (s.grantIds picked.length))
  match r.key.kind with
  | .flag (.claim _) => some ([], q) -- the dispute comes back as a `claim` event
  | .flag target => some (s.revoke [target] q)
  | _ => some (s.grant cfg r picked q)

/-- With several values a reject stands for that exact call alone. -/
def reject (n : Nat) : Option Change := (s.waiting n).map fun r =>
  let stands := if r.values.length ≠ 1 ∨ r.key.kind matches .flag _ then [] else r.values
  (s.settleNotes r .rejected (r.values.flatMap s.candidates) ++
      stands.flatMap fun v => (s.candidates v).map (.rejected ·.text v.use),
    s.quarantine.advance n .rejected)

/-- The owner's own accept of a block. Repeating it changes nothing. -/
def confirm (id : Ref) (use : Use) : Option Change := do
  let b ← s.blocks.find? (·.id == id)
  let r : Request := { key := { kind := .confirm, agent := 0, place := b.place }, values := [{ use, candidates := [id] }] }
  let picked ← s.picked cfg r []
  let done := s.memory.blocks.any fun d =>
    (d.id == id || (id, d.id) ∈ s.derivations) && d.place == b.place &&
      d.label != .composed && d.grants use && !d.singleUse
  if done && !s.memory.refuses b.text (Kind.confirm.uses use) then none
  else some (s.grant cfg r picked (s.quarantine.cancel (if b.isNote then [id] else [])))

/-- Memory hears nothing of a claim that is neither released nor judged here. -/
def claim (c : Claim) : Change :=
  let news : List Fact :=
    if c.release = .released ∨ c.own ≠ .silent then [.claimed c]
    else if s.memory.claims.any (·.id == c.id) then [.dropped c.id] else []
  if c.release ≠ .evicted then (news, s.quarantine) else
  let (facts, q) := { s with memory := news.foldl .learn s.memory }.evict c
  (news ++ facts, q)

def change : Event → Option Change
  | .remember text uses place => some ([.typed text (.read :: uses) place], s.quarantine)
  | .import file text place => some ([], s.quarantine.keep [{ label := .untrusted, text, place, source := some (.file file) }])
  | .accept n picks => s.accept cfg n picks
  | .reject n => s.reject n
  | .confirm id use => s.confirm cfg id use
  | .revoke ids => some (s.revoke ids s.quarantine)
  | .revokeSource source => some (s.revoke (s.rootsOf source) s.quarantine)
  | .expire id => -- a derived block lives no longer than its parents
    let ids := fallout s.derivations [id]
    some (s.tell .expired ids, s.strike .expired ids s.quarantine)
  | .claim c => some (s.claim c)

/-- The state after an event, and what memory learnt. An event that is refused changes nothing. -/
def happen (e : Event) : State × List Fact :=
  let change := (s.change cfg e).getD ([], s.quarantine)
  (⟨change.1.foldl .learn s.memory, change.2⟩, change.1)

end State
end Witan
