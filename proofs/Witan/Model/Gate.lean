import Witan.Model.Task

/-! The gate's answer to a confirm or a call. Each `State` here is the asking conversation's view. -/
namespace Witan

/-- A block or claim, as a planner sees it. -/
structure Released where
  id : Ref
  label : Label
  text : Text
  deriving DecidableEq

def Block.released (b : Block) : Released := ⟨b.id, b.label, b.text⟩

/-- What a value passed on. -/
inductive Leave
  | request (words : Released) | list (entry : Released) | rule | max
  /-- An accept for this task, the same text trusted for the same use, or an accept of this very attempt. -/
  | task (grant : Released) | precedent (earlier : Released) | retry (grant : Released)
  deriving DecidableEq

def Leave.basis : Leave → Option Released
  | .request b | .list b | .task b | .precedent b | .retry b => b
  | .rule | .max => none

structure Pass where
  use : Use
  text : Text
  leave : Leave
  deriving DecidableEq

def bases (passes : List Pass) : List Released := passes.filterMap (·.leave.basis)

/-- An accept has a pass for each gated value. -/
inductive Answer | undecided | reject | accept (passes : List Pass)
  deriving DecidableEq

/-- A `link` is one in a call's content. It is judged like a value, and is no argument of its own. -/
inductive Role | free | sensitive | target | link
  deriving DecidableEq

/-- One value that a confirm or a call asks for. -/
structure Want where
  leaf : Nat := 0
  use : Use
  /-- A literal has none. -/
  handle : Option Nat
  role : Role := .sensitive
  options : List Block

def Want.byHandle (w : Want) : Bool := w.handle.isSome
def Want.gated (w : Want) : Bool := w.role != .free
def Want.sources (cfg : Setup) (w : Want) : List Authority := if w.role = .link then [.request] else cfg.sources w.use

def Want.slot (w : Want) : Slot :=
  { use := w.use, texts := (if w.gated then w.options else w.options.take 1).map (·.text)
    empty := if w.gated && w.options.isEmpty then w.handle else none }

/-- A confirm or a call, as things stand. -/
structure Attempt where
  kind : Kind
  conversation : Conversation
  tool : Nat := 0
  wants : List Want

namespace Attempt
variable (cfg : Setup) (s : State) (p : Attempt)

def place : Place := p.conversation.place

def gated : List Want := p.wants.filter (·.gated)

def arguments : List Want := p.wants.filter (·.role != .link)

def key : Key :=
  { kind := p.kind, agent := p.conversation.agent, place := p.place, tool := p.tool
    slots := p.arguments.map (·.slot), gated := p.gated.map (·.leaf) }

def protects (w : Want) (text : Text) : Bool := w.role == .target && cfg.protects p.tool text

/-- One protected file gives the whole call a high impact, so no earlier accept is reused in it. -/
def anyProtected : Bool := p.wants.any fun w => w.options.any (p.protects cfg w ·.text)

/-- The most that the task's total for a use could be after this call. -/
def total (use : Use) : Nat :=
  cfg.sum (s.memory.sent p.conversation use) + cfg.sum ((p.gated.filter (·.use == use)).flatMap (·.options.map (·.text)))

/-- A maximum needs a request, or each new conversation would start afresh. -/
def authority (use : Use) (text : Text) : Authority → Option Leave
  | .request => ((s.memory.brief p.conversation).filter (cfg.names ·.1 p.tool text)).map (.request ·.2.released)
  | .list n => (s.memory.listed cfg p.conversation n use text).map (.list ·.released)
  | .rule n => if cfg.rule n text then some .rule else none
  | .max most =>
    if (cfg.amount text).isSome ∧ (s.memory.brief p.conversation).isSome ∧ p.total cfg s use ≤ most then some .max else none

/-- What passes a text with nobody asked. Nothing so passes a protected file, or a handle bound for a tool: untrusted content chose it. -/
def leave (w : Want) (text : Text) : Option Leave :=
  let precedent := s.memory.precedent cfg p.conversation w.use text
  if p.kind = .call ∧ !w.byHandle ∧ !p.protects cfg w text then
    ((w.sources cfg).findSome? (p.authority cfg s w.use text)).or <|
      ((s.memory.permit p.conversation w.use text).map (.task ·.released)).or <|
      (precedent.filter (·.label != .confirmed || !p.anyProtected cfg)).map (.precedent ·.released)
  else if p.kind = .confirm ∧ w.use = .read then precedent.map (.precedent ·.released)
  else none

/-- The options that nothing stops. A no comes before any authority. -/
def left (w : Want) : List Block :=
  w.options.filter fun b => !s.memory.stops cfg b.text (b.scope p.place) (p.kind.uses w.use) (p.leave cfg s w b.text).isSome

def unasked (w : Want) : Option Pass := (p.left cfg s w).head?.bind fun b => (p.leave cfg s w b.text).map (⟨w.use, b.text, ·⟩)

/-- The request in which a reviewer accepted this same attempt, unless that has been used up. -/
def accepted : Option Request := (s.quarantine.latest p.key).filter (·.progress == .accepted)

/-- What that accept made for one leaf. -/
def granted (leaf : Nat) : Option Block :=
  (p.accepted s).bind fun r => s.memory.blocks.find? (r.grants.lookup leaf == some ·.id)

def retry (w : Want) : Option Pass :=
  ((p.granted s w.leaf).filter fun g => (p.kind.uses w.use).all g.grants && (p.left cfg s w).any (·.text == g.text)).map fun g =>
    ⟨w.use, g.text, .retry g.released⟩

def pass (w : Want) : Option Pass := (p.unasked cfg s w).or (p.retry cfg s w)

def passed : Bool := p.gated.all fun w => (p.pass cfg s w).isSome

def hasDoubt : Doubt → Bool :=
  let profile := cfg.profile p.tool
  let writes := profile.effect != .read && !profile.markedSafe
  let narrowed := (s.memory.latest p.conversation).any (·.1.tools.isSome)
  let aimed := p.wants.any fun w => w.role == .target && (!cfg.isAmount w.use || profile.targets.all (hasMax ·.2))
  fun
  | .notInTask => writes && narrowed && !(s.memory.brief p.conversation).any (·.1.lists p.tool)
  | .noTarget => profile.effect == .write && !narrowed && !aimed && !profile.untargeted
  | .readPrivate => (writes || !profile.targets.isEmpty || !p.gated.isEmpty) && s.readPrivate cfg p.conversation
  | .alwaysAsks => profile.effect == .high

def doubts : List Doubt := [.notInTask, .noTarget, .readPrivate, .alwaysAsks].filter fun doubt =>
  p.kind == .call && p.hasDoubt cfg s doubt && (p.conversation, .waived p.tool doubt) ∉ s.memory.entries

/-- The leaf of the value that stands for the call itself. -/
def whole : Nat := p.wants.length

/-- An accept of this very call answers the doubts that its pane showed, unless what it made has been taken back. -/
def answered : Bool :=
  (p.accepted s).isSome && ((p.granted s p.whole).all (·.live) && (p.accepted s).all fun r => (p.doubts cfg s).all (· ∈ r.doubts))

/-- A rejected call stays so, whatever its values later earn, and whichever candidates come to spell it. -/
def refused : Bool :=
  let picked := p.arguments.map fun w => (p.granted s w.leaf).elim w.slot fun g => { w.slot with texts := [g.text] }
  p.kind == .call && (standing s.quarantine.refusals [p.key.slots, picked] p.place none).isSome

def answer : Answer :=
  if p.refused s || p.gated.any fun w => !w.options.isEmpty && (p.left cfg s w).isEmpty then .reject
  else if p.passed cfg s && ((p.doubts cfg s).isEmpty || p.answered cfg s) then .accept (p.gated.filterMap (p.pass cfg s))
  else if s.quarantine.progress p.key = .rejected then .reject
  else .undecided

/-- Lists what a reviewer must see. The literals are about to be stored, after `skip` others. -/
def values (skip : Nat) : List Want → List Value
  | [] => []
  | w :: rest =>
    if w.byHandle then ⟨w.leaf, w.use, (p.left cfg s w).map (·.id), true⟩ :: values skip rest
    else ⟨w.leaf, w.use, [s.quarantine.nextId p.place.subject skip], false⟩ :: values (skip + 1) rest

/-- A call with doubts is itself a value to be judged, unless it is only of high impact and has other values to show. -/
def request (values : List Value) (call : Ref) : Request :=
  let doubts := p.doubts cfg s
  let whole := doubts.head?.any fun first => p.passed cfg s || first != .alwaysAsks
  { key := p.key, context := [call], doubts, asker := p.conversation, brief := (s.memory.latest p.conversation).map (·.2)
    values := values ++ if whole then [{ leaf := p.whole, use := .call p.tool, candidates := [call] }] else []
    protects := p.anyProtected cfg }

/-- Queues every value that does not pass unasked. A call is also stored whole, as text 0, for the pane. -/
def submit : List Filing :=
  let unsettled := p.gated.filter fun w => (p.unasked cfg s w).isNone
  let values := p.values cfg s 0 unsettled
  let literals := (unsettled.filter (!·.byHandle)).flatMap (·.options)
  let ungated := (p.wants.filter fun w => w.byHandle && !w.gated).flatMap (·.options.take 1)
  let parents := ungated.map (·.id) ++ (bases (p.gated.filterMap (p.unasked cfg s))).map (·.id) ++ values.flatMap (·.candidates)
  let source := if parents.isEmpty then some (.agent p.conversation.agent) else none
  literals.map .kept ++
    if p.kind ≠ .call then [.asked { key := p.key, values }] else
      [.kept { label := .untrusted, text := 0, place := p.place, parents, source },
       .asked (p.request cfg s values (s.quarantine.nextId p.place.subject literals.length))]

/-- What the answer files. A pass uses up a reviewer's accept, and cancels a request that still waits. -/
def filed : List Filing :=
  match p.answer cfg s with
  | .accept _ => ((s.quarantine.latest p.key).filter (·.progress != .rejected)).toList.map (.advanced p.key ·.number .over [])
  | .undecided => if s.quarantine.progress p.key = .waiting then [] else p.submit cfg s
  | .reject => []

/-- What an accepted call sends: nothing at all if an ungated handle has nothing behind it. -/
def sent : List (Use × Text) :=
  if p.wants.any (·.options.isEmpty) then []
  else p.arguments.filterMap fun w => (if w.gated then (p.pass cfg s w).map (·.text) else w.options.head?.map (·.text)).map (w.use, ·)

end Attempt
end Witan
