import Witan.Model.Gate

/-! What happens between a planner's operations: the acts of the owner, reviewers, community and clock. -/
namespace Witan

inductive Event
  | remember (text : Text) (uses : List Use) (place : Place)
  | import (file : Nat) (text : Text) (place : Place)
  /-- Anybody may try to make a conversation's request. -/
  | request (sender : Source) (conversation : Conversation) (brief : Brief)
  | accept (subject request : Nat) (picks : List Ref) (reach : Reach)
  | reject (subject request : Nat)
  | confirm (block : Ref) (use : Use)
  | revoke (block : Ref)
  | revokeSource (source : Source) (scope : Option Place)
  | expire (block : Ref)
  | claim (claim : Claim)

/-- The subject under which an event happens. -/
def Event.subject : Event → Nat
  | .remember _ _ place | .import _ _ place | .revokeSource _ (some place) => place.subject
  | .request _ c _ => c.place.subject
  | .accept subject .. | .reject subject _ => subject
  | .confirm id _ | .revoke id | .expire id => id.subject
  | .revokeSource _ none | .claim _ => 0

def Source.mayRequest (sender : Source) : Bool := sender == .owner || sender == .frontEnd

def Block.marking (b : Block) (mark : Mark) : Change :=
  if b.id matches .known .. then { facts := [.marked mark b.id] } else { filings := [.marked mark b.id] }

def Change.all (changes : List Change) : Change := ⟨changes.flatMap (·.facts), changes.flatMap (·.filings)⟩

/-! How far an accept reaches: the model of `decide/extent.go`. -/

/-- A plain accept of a call is for once if its tool has a profile. -/
def Key.reach (cfg : Setup) (key : Key) (said : Reach) : Reach :=
  if said = .plain ∧ key.kind = .call ∧ (cfg.profile key.tool).effect ≠ .unknown then .once else said

def Reach.lasts (reach : Reach) : Bool := reach == .plain || reach == .always

def Setup.mayLast (cfg : Setup) (kind : Kind) (use : Use) : Bool :=
  cfg.reusable use && !(use matches .call _) && !(kind == .call && cfg.isAmount use)

def Setup.mayPermit (cfg : Setup) (v : Value) : Bool := !v.byHandle && cfg.mayLast .call v.use

/-- `always` also adds a value to the first list that its target names. -/
def Setup.joins (cfg : Setup) (reach : Reach) (use : Use) : List Use :=
  if reach = .always ∧ cfg.mayLast .call use then ((cfg.sources use).filterMap fun | .list n => some (.list n) | _ => none).take 1 else []

/-- The conversation has had another request since the call was made. -/
def Request.isStale (r : Request) (m : Memory) : Bool := r.brief != (m.latest r.conversation).map (·.2)

/-- The doubts that an accept may put aside for the rest of the task. -/
def Request.waivable (cfg : Setup) (r : Request) (m : Memory) : List Doubt :=
  if r.isStale m || (cfg.profile r.key.tool).markedHigh || (cfg.profile r.key.tool).effect == .high then [] else r.doubts

/-- An answer that would reach no further than a shorter one is refused. -/
def Request.admits (cfg : Setup) (r : Request) (m : Memory) (said : Reach) : Bool :=
  let repeatable := r.key.kind == .call && .alwaysAsks ∉ r.doubts && !r.protects
  match said with
  | .plain => true
  | .once => r.key.kind == .call
  | .task => repeatable && !r.isStale m && (r.values.any cfg.mayPermit || !(r.waivable cfg m).isEmpty)
  | .always => repeatable && r.values.any (cfg.mayLast .call ·.use)

/-- Makes the confirmed copy of an accepted block, and lifts the noes to it there. Nothing else makes one.
The original stops waiting, unless the accept was for one call, or for one subject that reads it. -/
def Block.grant (b : Block) (cfg : Setup) (key : Key) (use : Use) (copy : Ref) (reach : Reach) : Change :=
  let (uses, scope, singleUse) := (key.kind.uses use, b.scope key.place, !(reach.lasts && cfg.mayLast key.kind use))
  let settles := key.kind != .call && b.place == scope && (b.isNote || b.label == .untrusted && !singleUse)
  Change.and
    { facts := [.accepted b.text (uses ++ cfg.joins reach use) scope singleUse (if b.id matches .known .. then [b.id] else []),
        .lifted b.text scope uses]
      filings := [.confirmed b.id copy] }
    (if settles then b.marking .accepted else {})

/-- A reject of a flag or a forget leaves things as they are, and one of an amount is only about its call. -/
def Request.judgesText (cfg : Setup) (r : Request) : Bool :=
  r.key.kind.target?.isNone && !(r.key.kind == .call && r.values.any (cfg.isAmount ·.use))

/-- Where there is a pick for each value, each has its own, so values can share candidates. -/
def Request.picksFor (r : Request) (v : Value) (picks : List Ref) : List Ref :=
  let own := (r.values.zip picks).filter fun (value, pick) => value.leaf == v.leaf && pick ∈ v.candidates
  if picks.length = r.values.length ∧ !own.isEmpty then own.map (·.2) else picks

/-! Before `plan`, each `State` is the view of the event's subject. -/
namespace State
variable (cfg : Setup) (s : State)

def mayAccept (kind : Kind) (use : Use) (b : Block) : Bool :=
  (kind.uses use).all (cfg.mayReview · b.text) && (kind.target?.isSome || !s.memory.objects b.text (kind.uses use))

/-- The one candidate that a reviewer means for a value, if it may be accepted. -/
def picked (r : Request) (picks : List Ref) (v : Value) : Option (Value × Block) :=
  match (s.candidates v).filter fun b => b.id ∈ r.picksFor v picks || !v.candidates.any (· ∈ r.picksFor v picks) with
  | [b] => if s.mayAccept cfg r.key.kind v.use b then some (v, b) else none
  | _ => none

def nextCopy (subject skip : Nat) : Ref := .known subject (count s.memory.blocks subject + skip)

def waiting (subject n : Nat) : Option Request :=
  s.quarantine.requests.find? fun r => r.subject == subject && r.number == n && r.progress == .waiting

def revocationOf (id : Ref) : Option TakeBack := (s.blocks.find? (·.id == id)).map fun b => .text id b.text b.place

/-- What the accept of one value changes. -/
def _root_.Witan.Request.keep (r : Request) (said : Reach) (v : Value) (b : Block) (copy : Ref) : Change :=
  (b.grant cfg r.key v.use copy (r.key.reach cfg said)).and
    { facts := if said = .task ∧ cfg.mayPermit v then [.noted r.conversation (.permitted v.use b.text copy)] else [] }

def accept (r : Request) (picks : List Ref) (said : Reach) : Plan :=
  let picked := (r.values.filterMap (s.picked cfg r picks)).zipIdx
  if picked.length ≠ r.values.length ∨ !r.admits cfg s.memory said then {} else
  let closed := Filing.advanced r.key r.number .accepted
  match r.key.kind with
  -- A flagged claim is no block. Its dispute comes back as a `claim` event.
  | .flag target => { filings := [closed []], takeBack := s.revocationOf target }
  | .forget note => { filings := [closed []], takeBack := some (.forgotten note) }
  | kind =>
    let grants := picked.map fun ((v, _), i) => (v.leaf, s.nextCopy r.subject i)
    let waived := if said = .task ∨ said = .always then r.waivable cfg s.memory else []
    let whole : Change :=
      { facts := waived.map fun doubt => .noted r.conversation (.waived r.key.tool doubt)
        filings := closed grants :: if kind = .call then [.lifted r.key.slots r.key.place] else [] }
    { toChange := whole.and (.all (picked.map fun ((v, b), i) => r.keep cfg said v b (s.nextCopy r.subject i))) }

/-- The blocks in a scope that are trusted with a text, and the originals that they confirm, unless those still wait. -/
def trustedAs (text : Text) (use : Use) (scope : Place) (dropped : List Ref) : List Ref :=
  let copies := (s.memory.blocks.filter fun b => b.text == text && b.place == scope && s.memory.trusts use b).map (·.id)
  (s.blocks.filter fun b => b.place == scope &&
    (b.id ∈ copies || (!b.waits || b.id ∈ dropped) && copies.any fun copy => (b.id, copy) ∈ s.derivations)).map (·.id)

/-- The no stands for a text only if the pane showed just that one, and then revokes it where it was trusted. -/
def reject (r : Request) : Plan :=
  let dropped := ((r.values.flatMap s.candidates).filter fun b =>
    r.key.kind != .call && b.isNote && b.waits && b.place == b.scope r.key.place).map (·.id)
  let facts := dropped.map (.marked .rejected)
  let filings := .advanced r.key r.number .rejected [] :: if r.key.kind = .call then [.refused r.key.slots r.key.place] else []
  match r.judgesText cfg, r.values, r.values.flatMap s.candidates with
  | true, [v], [b] =>
    { facts := facts ++ [.refused ⟨b.text, b.scope r.key.place, some v.use, .rejected⟩], filings
      takeBack := some (.rejected (s.trustedAs b.text v.use (b.scope r.key.place) dropped)) }
  | _, _, _ => { facts, filings }

/-- What the owner means by an id. A confirmed copy that was taken back is restored from its original. -/
def meant (id : Ref) : Option Block := (s.blocks.find? (·.id == id)).map fun b =>
  (s.blocks.find? fun a => b.label == .confirmed && !b.sound && a.place == b.place && (a.id, b.id) ∈ s.derivations).getD b

/-- The owner's own accept of a block, even a revoked one. Repeating it changes nothing. -/
def confirm (b : Block) (use : Use) : Plan :=
  let done := !s.memory.refuses b.text b.place [use] && s.memory.blocks.any fun d =>
    (d.id == b.id || (b.id, d.id) ∈ s.derivations) && d.place == b.place && d.label != .composed && d.grants use && !d.singleUse &&
      !d.needsList use
  if b.expired || done || !s.mayAccept cfg .confirm use b then {} else
  { toChange := (b.grant cfg { kind := .confirm, place := b.place } use (s.nextCopy b.place.subject 0) .plain).and
      { filings := if b.isNote then [.cancelled b.id] else [] } }

/-- Memory hears nothing of a claim that is neither released nor judged here. -/
def claim (c : Claim) : Plan where
  facts := if c.release = .released ∨ c.own ≠ .silent then [.claimed c]
    else if s.memory.claims.any (·.id == c.id) then [.dropped c.id] else []
  takeBack := if c.release = .evicted then some (.evicted c) else none

/-- An event that is refused changes nothing. -/
def decide : Event → Plan
  | .remember text uses place => { facts := [.lifted text place (.read :: uses), .typed text (.read :: uses) place .owner] }
  | .import file text place => { filings := [.kept { label := .untrusted, text, place, source := some (.file file) }] }
  -- The words are trusted for no use: they are shown to reviewers, and to nobody else.
  | .request sender c brief =>
    { facts := if sender.mayRequest then [.typed brief.words [] c.place sender, .began c brief (s.nextCopy c.place.subject 0)] else [] }
  | .accept subject n picks said => (s.waiting subject n).elim {} (s.accept cfg · picks said)
  | .reject subject n => (s.waiting subject n).elim {} (s.reject cfg)
  | .confirm id use => (s.meant id).elim {} (s.confirm cfg · use)
  | .revoke id => { takeBack := s.revocationOf id }
  | .revokeSource source scope => { takeBack := some (.source source scope) }
  | .expire id => { takeBack := some (.expired id) }
  | .claim c => s.claim c

def plan (e : Event) : Plan := (s.view e.subject).decide cfg e

end State
end Witan
