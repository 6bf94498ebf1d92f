import Witan.Model.TakeBack

/-! The gate's answer to a confirm or a call. Each `State` here is the asking conversation's view. -/
namespace Witan

/-- A block or claim, as a planner sees it. -/
structure Released where
  id : Ref
  label : Label
  text : Text
  deriving DecidableEq

def Block.released (b : Block) : Released := ⟨b.id, b.label, b.text⟩

/-- An accept gives each gated use, and what vouches for its text. -/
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

def Want.slot (w : Want) : Slot :=
  { use := w.use, texts := (if w.gated then w.options else w.options.take 1).map (·.text)
    empty := if w.gated && w.options.isEmpty then w.handle else none }

/-- A confirm or a call, as things stand. -/
structure Attempt where
  kind : Kind
  conversation : Conversation
  wants : List Want

namespace Attempt
variable (cfg : Setup) (s : State) (p : Attempt)

def place : Place := p.conversation.place

def key : Key := { kind := p.kind, agent := p.conversation.agent, place := p.place, slots := p.wants.map (·.slot) }

/-- A handle bound for a tool never rests on a precedent: untrusted content chose it. -/
def precedentOf (w : Want) (b : Block) : Option Block :=
  if w.byHandle ∧ w.use ≠ .read then none else s.memory.precedent cfg p.conversation w.use b.text

def left (w : Want) : List Block :=
  w.options.filter fun b => !s.memory.stops cfg b.text (b.scope p.place) (p.kind.uses w.use) (p.precedentOf cfg s w b)

def precedent (w : Want) : Option Block := (p.left cfg s w).head?.bind (p.precedentOf cfg s w)

/-- What a reviewer granted for this same value of this same attempt. -/
def granted (w : Want) : Option Block :=
  let grant := (s.quarantine.latest p.key).bind (·.grants.lookup w.leaf)
  s.memory.blocks.find? (grant == some ·.id)

def lateAccept (w : Want) : Option Block :=
  (p.granted s w).filter fun g => (p.kind.uses w.use).all g.grants && (p.left cfg s w).any (·.text == g.text)

def pass (w : Want) : Option Block := p.precedent cfg s w <|> p.lateAccept cfg s w

def gated : List Want := p.wants.filter (·.gated)

/-- A rejected call stays so, whatever its values later earn, and whichever candidates come to spell it. -/
def refused : Bool :=
  let picked := p.wants.map fun w => (p.granted s w).elim w.slot fun g => { w.slot with texts := [g.text] }
  p.kind == .call && (standing s.quarantine.refusals [p.key.slots, picked] p.place none).isSome

def answer : Answer :=
  if p.refused s || p.gated.any fun w => !w.options.isEmpty && (p.left cfg s w).isEmpty then .reject
  else if p.gated.all fun w => (p.pass cfg s w).isSome then
    .accept (p.gated.filterMap fun w => (p.pass cfg s w).map (w.use, ·.released))
  else if s.quarantine.progress p.key = .rejected then .reject
  else .undecided

/-- Lists what a reviewer must see. The literals are about to be stored, after `skip` others. -/
def values (skip : Nat) : List Want → List Value
  | [] => []
  | w :: rest =>
    if w.byHandle then ⟨w.leaf, w.use, (p.left cfg s w).map (·.id)⟩ :: values skip rest
    else ⟨w.leaf, w.use, [s.quarantine.nextId p.place.subject skip]⟩ :: values (skip + 1) rest

/-- Queues every value that no precedent passes. A call is also stored whole, as text 0, for the pane. -/
def submit : List Filing :=
  let unsettled := p.gated.filter fun w => (p.precedent cfg s w).isNone
  let values := p.values cfg s 0 unsettled
  let literals := (unsettled.filter (!·.byHandle)).flatMap (·.options)
  let ungated := (p.wants.filter fun w => w.byHandle && !w.gated).flatMap (·.options.take 1)
  let parents := (ungated ++ p.gated.filterMap (p.precedent cfg s)).map (·.id) ++ values.flatMap (·.candidates)
  let source := if parents.isEmpty then some (.agent p.conversation.agent) else none
  literals.map .kept ++
    if p.kind ≠ .call then [.asked { key := p.key, values }] else
      [.kept { label := .untrusted, text := 0, place := p.place, parents, source },
       .asked { key := p.key, values, context := [s.quarantine.nextId p.place.subject literals.length] }]

/-- What the answer files. A pass uses up a reviewer's accept, and cancels a request that still waits. -/
def filed : List Filing :=
  match p.answer cfg s with
  | .accept _ => ((s.quarantine.latest p.key).filter (·.progress != .rejected)).toList.map (.advanced p.place.subject ·.number .over [])
  | .undecided => if s.quarantine.progress p.key = .waiting then [] else p.submit cfg s
  | .reject => []

/-- What an accepted call sends: nothing at all if an ungated handle has nothing behind it. -/
def sent : List (Use × Text) :=
  if p.wants.any (·.options.isEmpty) then []
  else p.wants.filterMap fun w => (if w.gated then p.pass cfg s w else w.options.head?).map (w.use, ·.text)

end Attempt
end Witan
