import Witan.Model.Memory

/-! The quarantine, and the gate that is the only way out of it. -/
namespace Witan

inductive Kind | note | lesson | flag (target : Ref) | confirm | call
  deriving DecidableEq

/-- All that an accept would allow. Outside a call, the planner also gets to read the value. -/
def Kind.uses (kind : Kind) (use : Use) : List Use := if kind = .call ∨ use = .read then [use] else [.read, use]

/-- One use in a request, with the blocks that could fill it. -/
structure Value where
  leaf : Nat := 0
  use : Use
  candidates : List Ref

/-- What a retry must match: who asks, for what, and every text that could be used. -/
structure Key where
  kind : Kind
  agent : Nat
  place : Place := {}
  texts : List (Use × List Text) := []
  /-- The handles with nothing behind them, or the answer on one would give away every other. -/
  empty : List (Option Nat) := []
  deriving DecidableEq

/-- `over` is cancelled, or accepted and used up. -/
inductive Progress | waiting | accepted | rejected | over
  deriving DecidableEq

structure Request where
  key : Key
  values : List Value
  /-- What a reviewer is shown besides the candidates. -/
  context : List Ref := []
  progress : Progress := .waiting
  /-- The block that an accept made for each leaf. -/
  grants : List (Nat × Ref) := []

/-- The half of a peer that untrusted content can shape. -/
structure Quarantine where
  blocks : List Block := []
  /-- The edges from each accepted block to the block that confirmed it. -/
  confirmations : List (Ref × Ref) := []
  handles : List (Nat × List Ref) := []
  requests : List Request := []

namespace Quarantine
variable (q : Quarantine)

def keep (new : List Block) : Quarantine := { q with blocks := new.foldl (store .hidden) q.blocks }

def nextIds (count : Nat) : List Ref := (List.range' q.blocks.length count).map .hidden

def ask (r : Request) : Quarantine := { q with requests := q.requests ++ [r] }

def advance (n : Nat) (progress : Progress) (grants : List (Nat × Ref) := []) : Quarantine :=
  { q with requests := q.requests.modify n ({ · with progress, grants }) }

def cancel (ids : List Ref) : Quarantine :=
  { q with requests := q.requests.map fun r =>
      if r.progress == .waiting && (r.context ++ r.values.flatMap (·.candidates)).any (· ∈ ids)
      then { r with progress := .over } else r }

def latest (key : Key) : Option (Request × Nat) := q.requests.zipIdx.reverse.find? (·.1.key == key)

def progress (key : Key) : Progress := ((q.latest key).map (·.1.progress)).getD .over

end Quarantine

structure State where
  memory : Memory := {}
  quarantine : Quarantine := {}

def State.blocks (s : State) : List Block := s.memory.blocks ++ s.quarantine.blocks

def State.find (s : State) (ids : List Ref) : List Block := ids.filterMap fun id => s.blocks.find? (·.id == id)

/-- The blocks behind a handle that are still sound and in scope. -/
def State.behind (s : State) (c : Conversation) (handle : Nat) : List Block :=
  (s.find ((s.quarantine.handles.lookup handle).getD [])).filter fun b => b.sound && c.place.reaches b.place

/-- A block or claim, as a planner sees it. -/
structure Released where
  id : Ref
  label : Label
  text : Text
  deriving DecidableEq

def Block.released (b : Block) : Released := ⟨b.id, b.label, b.text⟩

/-- The gate's answer to a confirm or a call. An accept gives each gated use, and what vouches for its text. -/
inductive Answer | undecided | reject | accept (passes : List (Use × Released))
  deriving DecidableEq

/-- One value that a confirm or a call asks for. -/
structure Want where
  leaf : Nat := 0
  use : Use
  /-- A literal has none. -/
  handle : Option Nat
  gated : Bool := true
  options : List Block

def Want.byHandle (w : Want) : Bool := w.handle.isSome

/-- A confirm or a call, as things stand. -/
structure Petition where
  kind : Kind
  conversation : Conversation
  wants : List Want

namespace Petition
variable (cfg : Setup) (s : State) (p : Petition)

def key : Key :=
  { kind := p.kind, agent := p.conversation.agent, place := p.conversation.place
    texts := p.wants.map fun w => (w.use, (if w.gated then w.options else w.options.take 1).map (·.text))
    empty := (p.wants.filter fun w => w.gated && w.options.isEmpty).map (·.handle) }

def left (w : Want) : List Block := w.options.filter fun b => !s.memory.stops cfg b.text (p.kind.uses w.use)

/-- A handle bound for a tool never rests on a precedent: untrusted content chose it. -/
def precedent (w : Want) : Option Block :=
  if w.byHandle ∧ w.use ≠ .read then none
  else (p.left cfg s w).head?.bind fun b => s.memory.precedent cfg p.conversation.place w.use b.text

/-- What a reviewer granted for this same value of this same petition. -/
def lateAccept (w : Want) : Option Block :=
  let grant := (s.quarantine.latest p.key).bind fun (r, _) => r.grants.lookup w.leaf
  s.memory.blocks.find? fun g => grant == some g.id && g.grants w.use && (p.left cfg s w).any (·.text == g.text)

def pass (w : Want) : Option Block := p.precedent cfg s w <|> p.lateAccept cfg s w

def gated : List Want := p.wants.filter (·.gated)

def answer : Answer :=
  if p.gated.any fun w => !w.options.isEmpty && (p.left cfg s w).isEmpty then .reject
  else if p.gated.all fun w => (p.pass cfg s w).isSome then
    .accept (p.gated.filterMap fun w => (p.pass cfg s w).map (w.use, ·.released))
  else if s.quarantine.progress p.key = .rejected then .reject
  else .undecided

/-- Lists what a reviewer must see. The literals are about to be stored, from `next` on. -/
def values (next : Nat) : List Want → List Value
  | [] => []
  | w :: rest =>
    if w.byHandle then ⟨w.leaf, w.use, (p.left cfg s w).map (·.id)⟩ :: values next rest
    else ⟨w.leaf, w.use, [.hidden next]⟩ :: values (next + 1) rest

/-- Queues every value that no precedent passes. A call is also stored whole, for the pane. -/
def submit : Quarantine :=
  let unsettled := p.gated.filter fun w => (p.precedent cfg s w).isNone
  let values := p.values cfg s s.quarantine.blocks.length unsettled
  let q := s.quarantine.keep ((unsettled.filter (!·.byHandle)).flatMap (·.options))
  let ungated := (p.wants.filter fun w => w.byHandle && !w.gated).flatMap (·.options.take 1)
  let parents := (ungated ++ p.gated.filterMap (p.precedent cfg s)).map (·.id) ++ values.flatMap (·.candidates)
  let whole : List Block := if p.kind ≠ .call then [] else
    [{ label := .untrusted, text := 0, place := p.conversation.place, parents
       source := if parents.isEmpty then some (.agent p.conversation.agent) else none }]
  (q.keep whole).ask { key := p.key, values, context := q.nextIds whole.length }

/-- The quarantine after the answer. A reviewer's accept passes one retry. -/
def filed : Quarantine :=
  match p.answer cfg s, s.quarantine.latest p.key with
  | .accept _, some (r, n) => if r.progress = .accepted then s.quarantine.advance n .over else s.quarantine
  | .undecided, _ => if s.quarantine.progress p.key = .waiting then s.quarantine else p.submit cfg s
  | _, _ => s.quarantine

/-- What an accepted call sends: nothing at all if an ungated handle has nothing behind it. -/
def sent : List (Use × Text) :=
  if p.wants.any (·.options.isEmpty) then []
  else p.wants.filterMap fun w => (if w.gated then p.pass cfg s w else w.options.head?).map (w.use, ·.text)

end Petition
end Witan
