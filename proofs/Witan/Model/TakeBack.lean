import Witan.Model.State

/-! Taking text back. This alone reaches into narrower scopes, since what is wide has descendants under every subject. -/
namespace Witan

inductive TakeBack
  /-- A block's id stands for its text in its scope. -/
  | text (named : Ref) (text : Text) (place : Place)
  | source (source : Source) (scope : Option Place)
  /-- The trusted blocks whose text a person has rejected. -/
  | rejected (ids : List Ref)
  | evicted (claim : Claim)
  | expired (id : Ref)
  | forgotten (note : Ref)

/-- What one take-back does to each block. -/
structure Extent where
  revoked : Block → Bool := fun _ => false
  fallen : Block → Bool := fun _ => false
  expired : Block → Bool := fun _ => false
  /-- A no keeps the block's text out of its scope. -/
  refused : Block → Bool := fun _ => false
  /-- Having read this taints a conversation. -/
  taints : Ref → Bool := fun _ => false

/-- A note that has just been held waits for a person. -/
def Block.heldRequest (b : Block) : Request :=
  { key := { kind := .note, place := b.place }, values := [{ use := .read, candidates := [b.id] }] }

/-- A block whose status changes leaves the queue, and joins it anew if it is now held. -/
def Block.requeue (b : Block) (mark : Mark) : List Filing :=
  if (b.mark mark).status = b.status then []
  else .cancelled b.id :: if (b.mark mark).status = .held then [.asked b.heldRequest] else []

/-- A planner wrote it as a value, a call or a reason. -/
def Block.isArgument (b : Block) : Bool := !b.isNote && b.source matches some (.agent _)

/-- Whether a take-back starts from a block. An eviction starts from this peer's own copies of the claim. -/
def TakeBack.startsFrom (m : Memory) (b : Block) : TakeBack → Bool
  | .text _ t place => b.text == t && place.covers b.place
  | .source s scope => b.source == some s && scope.all (·.covers b.place)
  | .rejected ids => b.id ∈ ids
  | .evicted c =>
    b.label == .confirmed && b.text == c.text && b.status == .active && !b.singleUse && c.use ∈ b.uses && m.suspends b c.use
  | .expired id | .forgotten id => b.id == id

namespace State
variable (s : State)

def roots (t : TakeBack) : List Ref := (s.blocks.filter (t.startsFrom s.memory)).map (·.id)

def cascade (roots : List Ref) : Extent :=
  let touched := affected s.lineage roots
  { revoked := (·.id ∈ roots), fallen := fun b => b.id ∈ touched && b.id ∉ roots, taints := (· ∈ touched) }

/-- Revoking a source says nothing against a text that another source, or the community, still vouches for there.
A claim does not count if this peer accepted it on the strength of what now falls, and nothing else. -/
def stillVouched (source : Source) (scope : Option Place) : Block → Bool :=
  let e := s.cascade (s.roots (.source source scope))
  let sourced := affected s.derivations (s.roots (.source source none))
  fun root =>
    let copies := s.blocks.filter fun b => sees root.id.subject b.id.subject && b.text == root.text
    let (falling, left) := (copies.filter (e.taints ·.id), copies.filter fun b => !e.taints b.id && !b.singleUse)
    let disowned := falling.any (fun b => b.place.subject == 0 && (b.mark (if e.revoked b then .revoked else .fallen)).status != b.status) &&
      !left.any fun b => b.place.subject == 0 && b.label != .composed && b.grants .read
    s.memory.claims.any (fun c => c.text == root.text && c.use == .read && c.stands && !(c.own == .accepted && disowned)) ||
      left.any fun b => b.place.covers root.place && b.uses.any b.grants && !(b.id ∈ sourced && scope.all (·.covers b.place))

def extent (t : TakeBack) : Extent :=
  let roots := s.roots t
  match t with
  | .text named .. => { s.cascade roots with refused := fun b => b.id ∈ roots && (b.status != .invalid || b.id == named) }
  | .source source scope => { s.cascade roots with
      refused := fun b => b.id ∈ roots && b.status != .invalid && !b.isArgument && !s.stillVouched source scope b }
  | .rejected _ => s.cascade roots
  -- An eviction is not final, so this peer's own copies are only suspended.
  | .evicted c => { s.cascade (.claim c.id :: roots) with revoked := fun _ => false }
  -- A derived block lives no longer than its parents.
  | .expired _ => let ids := affected s.derivations roots; { expired := (·.id ∈ ids) }
  -- It spares what was written after reading the note, or one agent could send another's notes to quarantine.
  | .forgotten note => { revoked := fun b => b.id == note || note ∈ b.parents }

def strike (mark : Mark) (hit : Block → Bool) : Change where
  facts := (s.memory.blocks.filter hit).map (.marked mark ·.id)
  filings := (s.quarantine.blocks.filter hit).map (.marked mark ·.id) ++ (s.blocks.filter hit).flatMap (·.requeue mark)

def sweep (e : Extent) : Change :=
  (s.strike .revoked e.revoked).and <| (s.strike .fallen e.fallen).and <| (s.strike .expired e.expired).and
    { facts := (s.memory.seen.filter (e.taints ·.2)).map (.tainted ·.1) ++
        (s.blocks.filter e.refused).map fun b => .refused ⟨b.text, b.place, none, .revoked⟩ }

def takeBack : Option TakeBack → Change
  | some t => s.sweep (s.extent t)
  | none => {}

end State

/-- What is decided in one step: some changes in its own scope, and then perhaps a take-back. -/
structure Plan extends Change where
  takeBack : Option TakeBack := none

def State.effects (s : State) (plan : Plan) : Change := plan.toChange.and ((s.apply plan.toChange).takeBack plan.takeBack)

def State.carryOut (s : State) (plan : Plan) : State := s.apply (s.effects plan)

end Witan
