import Witan.Model.Owner

/-! The planner's twelve operations, and whole executions. -/
namespace Witan

inductive Argument | literal (text : Text) | handle (n : Nat)

def Argument.handle? : Argument → Option Nat
  | .handle n => n
  | .literal _ => none

/-- What the reader is given: the blocks behind a handle, or those that match a query. -/
inductive Evidence | handle (n : Nat) | query (words : Nat)

inductive Op
  | write (text : Text)
  | propose (text : Text) (use : Use)
  | recall (id : Ref)
  | search (query : Nat)
  | flag (id : Ref) (reason : Text)
  | forget (id : Ref)
  /-- `fill`, `crystallize` and `each`, which differ only in the reader's task. -/
  | derive (task : Nat) (evidence : Evidence)
  | display (handle : Nat)
  | confirm (handle : Nat) (use : Use)
  | call (tool : Nat) (arguments : List (Nat × Argument))

inductive Reply
  | ack (id : Option Ref := none) | handle (n : Nat) | fail | accept (blocks : List Released) | reject | pending
  | blocks (blocks : List Released)
  deriving DecidableEq

/-- All that the peer does not control, during one turn. Any of it may be hostile, and may read untrusted text. -/
structure World where
  /-- What the owner, reviewers, community and clock do before the planner's operation. -/
  events : State → List Event := fun _ => []
  /-- Chooses the evidence for a query. -/
  select : (query : Nat) → List Block → List Ref := fun _ pool => pool.map (·.id)
  reader : (task : Nat) → List Block → List Text := fun _ evidence => evidence.map (·.text)
  tool : List (Use × Text) → Text := fun _ => 0

structure Outcome where
  state : State
  reply : Reply
  answer : Answer := .undecided
  /-- The arguments with which a tool ran, if one did. -/
  sent : List (Use × Text) := []

def Answer.refusal : Answer → Reply
  | .reject => .reject
  | _ => .pending

namespace State
variable (cfg : Setup) (w : World) (s : State) (c : Conversation)

def release (blocks : List Released) : State := { s with memory := s.memory.see c (blocks.map (·.id)) }

/-- A handle counts operations, so it says nothing of what it stands for. -/
def newHandle (ids : List Ref) : Outcome :=
  let n := s.memory.handles.length
  { reply := .handle n
    state.memory := { s.memory with handles := s.memory.handles ++ [c] }
    state.quarantine := { s.quarantine with handles := (n, ids) :: s.quarantine.handles } }

def capture (blocks : List Block) : Outcome :=
  { s with quarantine := s.quarantine.keep blocks }.newHandle c (s.quarantine.nextIds blocks.length)

/-- Only a mediated agent's plain note takes effect without a decision. -/
def compose (kind : Kind) (text : Text) (use : Use) : Outcome :=
  let m := s.memory
  let reviewed := kind == .lesson || !c.mediated
  if reviewed && m.stops cfg text (kind.uses use) then { state := s, reply := .reject } else
  match (m.precedent cfg c.place .read text).filter fun _ => reviewed && kind == .note with
  | some b => { state := s, reply := .ack b.id }
  | none =>
    let id := Ref.known m.blocks.length
    let status : Status := if c ∈ m.tainted then .held else if reviewed then .quarantined else .active
    let note := { m.compose c text with author := some c, status, uses := if reviewed then [] else [.read] }
    let r : Request := { key := { kind, agent := c.agent, place := c.place }, values := [{ use, candidates := [id] }] }
    { reply := .ack id
      state.memory := { m with blocks := store .known m.blocks note }
      state.quarantine := if status = .quarantined then s.quarantine.ask r else s.quarantine }

/-- Untrusted, out of reach or absent: the planner cannot tell which. -/
def recall (id : Ref) : Outcome :=
  let unread := (s.find [id]).filter fun b => b.label == .untrusted || b.isNote
  match s.memory.lookUp cfg c id <|> if cfg.checksLabel then none else unread.head? with
  | some b => { state := s.release c [b.released], reply := .blocks [b.released] }
  | none => s.newHandle c (unread.map (·.id))

def search (query : Nat) : Outcome :=
  let readable := s.memory.readable cfg c
  let found := (cfg.rank query readable).filterMap fun id => (readable.find? (·.id == id)).map (·.released)
  { state := s.release c found, reply := .blocks found }

def flag (id : Ref) (reason : Text) : Quarantine :=
  let q := s.quarantine
  match s.memory.lookUp cfg c id with
  | none => q
  | some target =>
    let key : Key := { kind := .flag target.id, agent := c.agent }
    if q.progress key != .over || !cfg.mayReview .read reason then q else
    (q.keep [{ label := .untrusted, text := reason, place := c.place, source := some (.agent c.agent) }]).ask
      { key, values := [{ use := .read, candidates := q.nextIds 1 }], context := [target.id] }

/-- Invalidates one of the agent's own notes and what was made directly from it. -/
def forget (id : Ref) : State :=
  let m := s.memory
  let named := id :: (m.blocks.filter (·.id == id)).flatMap (·.parents)
  let notes := (m.blocks.filter fun b =>
    b.id ∈ named && b.author.any (·.agent == c.agent) && b.status != .invalid && c.place.reaches b.place).map (·.id)
  let gone (blocks : List Block) := notes ++ (blocks.filter (·.parents.any (· ∈ notes))).map (·.id)
  { memory := { m with blocks := markAll .revoked (gone m.blocks) m.blocks }
    quarantine := s.strike .revoked (gone s.blocks) s.quarantine }

def evidence : Evidence → List Block
  | .handle n => s.behind c n
  | .query words =>
    let pool := s.quarantine.blocks.filter fun b =>
      b.sound && c.place.reaches b.place && b.source matches some (.file _) | some (.tool _)
    pool.filter (·.id ∈ w.select words pool)

def derive (task : Nat) (given : Evidence) : Outcome :=
  let evidence := s.evidence w c given
  let found := if evidence.isEmpty then [] else w.reader task evidence
  s.capture c (found.map fun text => { label := .untrusted, text, place := c.place, parents := evidence.map (·.id) })

def petition (p : Petition) (granted : State → List (Use × Released) → Outcome) : Outcome :=
  let filed := { s with quarantine := p.filed cfg s }
  match p.answer cfg s with
  | .accept passes => { granted filed passes with answer := .accept passes }
  | answer => { state := filed, reply := answer.refusal, answer }

def confirmHandle (handle : Nat) (use : Use) : Outcome :=
  s.petition cfg ⟨.confirm, c, [{ use, handle, options := s.behind c handle }]⟩ fun s passes =>
    { state := s.release c (passes.map (·.2)), reply := .accept (passes.map (·.2)) }

def wants (tool : Nat) (arguments : List (Nat × Argument)) : List Want :=
  arguments.zipIdx.map fun ((parameter, argument), leaf) =>
    { leaf, use := .tool tool parameter, gated := cfg.sensitive (.tool tool parameter), handle := argument.handle?
      options := match argument with
        | .handle n => s.behind c n
        | .literal text => [s.memory.compose c text] }

def call (tool : Nat) (arguments : List (Nat × Argument)) : Outcome :=
  let p : Petition := ⟨.call, c, s.wants cfg c tool arguments⟩
  let sent := p.sent cfg s
  s.petition cfg p fun s _ =>
    { s.capture c [{ label := .untrusted, text := w.tool sent, place := c.place, source := some (.tool tool) }] with sent }

end State

def Op.handles : Op → List Nat
  | .derive _ (.handle n) | .display n | .confirm n _ => [n]
  | .call _ arguments => arguments.filterMap (·.2.handle?)
  | _ => []

def State.act (cfg : Setup) (w : World) (s : State) (c : Conversation) (op : Op) : Outcome :=
  if !op.handles.all (s.memory.gave c) then { state := s, reply := .fail } else
  match op with
  | .write text => s.compose cfg c .note text .read
  | .propose text use => s.compose cfg c .lesson text use
  | .recall id => s.recall cfg c id
  | .search query => s.search cfg c query
  | .flag id reason => { state := { s with quarantine := s.flag cfg c id reason }, reply := .ack }
  | .forget id => { state := s.forget c id, reply := .ack }
  | .derive task evidence => s.derive w c task evidence
  | .display _ => { state := s, reply := .ack }
  | .confirm handle use => s.confirmHandle cfg c handle use
  | .call tool arguments => s.call cfg w c tool arguments

def State.happenAll (cfg : Setup) (s : State) : List Event → State × List Fact
  | [] => (s, [])
  | e :: rest =>
    let first := s.happen cfg e
    let last := first.1.happenAll cfg rest
    (last.1, first.2 ++ last.2)

/-- All the planners of a peer together: from every reply so far, who acts next and how. -/
abbrev Planner := List Reply → Conversation × Op

/-- An execution so far. Each list has its latest entry first. -/
structure Run where
  state : State := {}
  replies : List Reply := []
  /-- For each turn, what memory learnt before the planner's operation, and the gate's answer to that operation. -/
  transcript : List (List Fact × Answer) := []
  /-- What the latest turn sent to a tool. -/
  sent : List (Use × Text) := []

/-- The first `n` turns of an execution, each with a world of its own. -/
def run (cfg : Setup) (planner : Planner) (world : Nat → World) : Nat → Run
  | 0 => {}
  | n + 1 =>
    let r := run cfg planner world n
    let before := r.state.happenAll cfg ((world n).events r.state)
    let out := before.1.act cfg (world n) (planner r.replies).1 (planner r.replies).2
    { state := out.state, replies := out.reply :: r.replies, sent := out.sent
      transcript := (before.2, out.answer) :: r.transcript }

end Witan
