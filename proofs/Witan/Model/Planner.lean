import Witan.Model.Owner

/-! The planner's twelve operations. -/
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
  /-- For a guarded agent: what its tool returned, unless that is withheld. -/
  | output (text : Option Text)
  deriving DecidableEq

/-- All that the peer does not control, during one turn. Any of it may be hostile, and may read untrusted text. -/
structure World where
  /-- What the owner, reviewers, community and clock do before the planner's operation. -/
  events : State → List Event := fun _ => []
  /-- Chooses the evidence for a query, the best first. -/
  select : (query : Nat) → List Block → List Ref := fun _ pool => pool.map (·.id)
  reader : (task : Nat) → List Block → List Text := fun _ evidence => evidence.map (·.text)
  tool : List (Use × Text) → Text := fun _ => 0

structure Outcome extends Plan where
  reply : Reply
  answer : Answer := .undecided
  /-- The arguments with which a tool ran, if one did. -/
  sent : List (Use × Text) := []

def Answer.refusal : Answer → Reply
  | .reject => .reject
  | _ => .pending

def Op.handles : Op → List Nat
  | .derive _ (.handle n) | .display n | .confirm n _ => [n]
  | .call _ arguments => arguments.filterMap (·.2.handle?)
  | _ => []

def Conversation.see (c : Conversation) (blocks : List Released) : List Fact := blocks.map (.saw c ·.id)

/-- A handle in content is sensitive, since nobody has looked at what is behind it. -/
def Setup.role (cfg : Setup) (tool parameter : Nat) (argument : Argument) : Role :=
  if cfg.isTarget tool parameter then .target
  else if cfg.gates tool parameter || cfg.isContent tool parameter && argument.handle?.isSome then .sensitive
  else .free

/-- The links in a call's content, each with its parameter. -/
def Setup.linksIn (cfg : Setup) (tool : Nat) (arguments : List (Nat × Argument)) : List (Nat × Text) :=
  arguments.flatMap fun
    | (parameter, .literal text) => if cfg.isContent tool parameter then (cfg.links text).map (parameter, ·) else []
    | _ => []

def maxCandidates := 5

/-- The reader takes one namespace's evidence at a time, so that each finding stays in that of its origin.
Task 0 is `fill`, which alone goes on once something is found. -/
def World.findings (w : World) (subject task : Nat) (evidence : List Block) : List Block :=
  let found := (evidence.map (·.place.space)).eraseDups.map fun space =>
    let here := evidence.filter (·.place.space == space)
    (w.reader task here).map fun text => { label := .untrusted, text, place := ⟨space, subject⟩, parents := here.map (·.id) }
  (if task = 0 then found else (found.filter (!·.isEmpty)).take 1).flatten.take maxCandidates

/-! Before `act`, each `State` is the view of the conversation's subject. -/
namespace State
variable (cfg : Setup) (w : World) (s : State) (c : Conversation)

/-- A handle counts its agent's operations in one scope, so it says nothing of what it stands for. -/
def newHandle (ids : List Ref) (filings : List Filing := []) : Outcome :=
  let n := s.memory.handles.countP (fun (holder, _) => holder.agent == c.agent && holder.place == c.place) + 1
  { reply := .handle n, facts := [.gave c n], filings := filings ++ [.bound c n ids] }

def capture (blocks : List Block) : Outcome :=
  s.newHandle c ((List.range blocks.length).map (s.quarantine.nextId c.place.subject)) (blocks.map .kept)

/-- One kind takes effect with no decision: a plain note, against which nothing stands, from a conversation
that has read only trusted text. `doubted` means that a scope within the conversation's has refused the text. -/
def compose (kind : Kind) (text : Text) (use : Use) (doubted : Bool) : Outcome :=
  let m := s.memory
  let id := s.nextCopy c.place.subject 0
  let precedent := if kind = .note then m.precedent cfg c .read text else none
  if kind = .note ∧ c.mediated ∧ c ∉ m.tainted ∧ !(doubted || m.refuses text c.place [.read] || m.objects text [.read]) then
    { reply := .ack id, facts := [.wrote c text .active (m.seenBy c)] }
  else if m.stops cfg text c.place (kind.uses use) precedent.isSome then { reply := .reject }
  else match precedent with
    | some b => { reply := .ack b.id }
    | none =>
      { reply := .ack id, facts := [.wrote c text (if c ∈ m.tainted then .held else .quarantined) (m.seenBy c)]
        filings := [.asked { key := { kind, agent := c.agent, place := c.place }, values := [{ use, candidates := [id] }] }] }

/-- Untrusted, out of reach or absent: the planner cannot tell which. -/
def recall (id : Ref) : Outcome :=
  let unread := (s.find [id]).filter fun b => b.label == .untrusted || b.isNote
  match s.memory.lookUp cfg c id <|> if cfg.checksLabel then none else unread.head? with
  | some b => { facts := c.see [b.released], reply := .blocks [b.released] }
  | none => s.newHandle c (unread.map (·.id))

def search (query : Nat) : Outcome :=
  let readable := s.memory.readable cfg c
  let found := (cfg.rank query readable).filterMap fun id => (readable.find? (·.id == id)).map (·.released)
  { facts := c.see found, reply := .blocks found }

/-- Queues a flag or a forget. A repeat adds nothing. -/
def askToRemove (kind : Ref → Kind) (target : Ref) (reason : Text) : List Filing :=
  let key : Key := { kind := kind target, agent := c.agent, place := c.place }
  if s.quarantine.progress key != .over || !cfg.mayReview .read reason then [] else
  [.kept { label := .untrusted, text := reason, place := c.place, source := some (.agent c.agent) },
   .asked { key, values := [{ use := .read, candidates := [s.quarantine.nextId c.place.subject 0] }], context := [target] }]

def flag (id : Ref) (reason : Text) : Outcome :=
  { reply := .ack, filings := (s.memory.lookUp cfg c id).elim [] (s.askToRemove cfg c .flag ·.id reason) }

/-- The agent's own note that an id names, or whose confirmed copy it names. -/
def _root_.Witan.Memory.ownNote (m : Memory) (c : Conversation) (id : Ref) : Option Block :=
  let named := id :: (m.blocks.filter (·.id == id)).flatMap (·.parents)
  m.blocks.find? fun b => b.id ∈ named && b.author.any (·.agent == c.agent) && b.status != .invalid && b.place.space ∈ c.spaces

/-- An agent forgets its note unasked only where that touches no other scope. The gate's own reason is text 0. -/
def forget (id : Ref) : Outcome :=
  match s.memory.ownNote c id with
  | none => { reply := .ack }
  | some note =>
    if note.place = c.place then { reply := .ack, takeBack := some (.forgotten note.id) }
    else { reply := .ack, filings := if (s.memory.lookUp cfg c id).isSome then s.askToRemove cfg c .forget note.id 0 else [] }

def evidence : Evidence → List Block
  | .handle n => s.behind c n
  | .query words =>
    let pool := s.quarantine.blocks.filter fun b => b.sound && b.place.space ∈ c.spaces && b.isEvidence
    (w.select words pool).filterMap fun id => pool.find? (·.id == id)

def attempt (p : Attempt) (granted : List Pass → Outcome) : Outcome :=
  match p.answer cfg s with
  | .accept passes => { granted passes with answer := .accept passes, filings := p.filed cfg s ++ (granted passes).filings }
  | answer => { filings := p.filed cfg s, reply := answer.refusal, answer }

def confirmHandle (handle : Nat) (use : Use) : Outcome :=
  s.attempt cfg { kind := .confirm, conversation := c, wants := [{ use, handle, options := s.behind c handle }] } fun passes =>
    { facts := c.see (bases passes), reply := .accept (bases passes) }

def literal (text : Text) : Block :=
  { label := .composed, text, place := c.place, source := some (.agent c.agent), seen := s.memory.seenBy c }

def options : Argument → List Block
  | .handle n => s.behind c n
  | .literal text => [s.literal c text]

def calling (tool : Nat) (arguments : List (Nat × Argument)) : Attempt :=
  let given := arguments.map fun (parameter, argument) => (parameter, argument, cfg.role tool parameter argument)
  let links := (cfg.linksIn tool arguments).map fun (parameter, link) => (parameter, Argument.literal link, Role.link)
  { kind := .call, conversation := c, tool
    wants := (given ++ links).zipIdx.map fun ((parameter, argument, role), leaf) =>
      { leaf, use := .tool tool parameter, role, handle := argument.handle?, options := s.options c argument } }

/-- A guarded agent reads an output at once, so all that it goes on to compose depends on it. Any other is given a handle. -/
def deliver (output : Text) (id : Ref) : Outcome :=
  if !c.guarded then s.newHandle c [id]
  else if s.memory.refuses output c.place [.read] then { reply := .output none }
  else { reply := .output output, facts := [.saw c id] }

/-- A value that is written to on a rule alone is kept, since no other block would say what it was. -/
def call (tool : Nat) (arguments : List (Nat × Argument)) : Outcome :=
  let p := s.calling cfg c tool arguments
  let sent := p.sent cfg s
  s.attempt cfg p fun passes =>
    let ruled := (passes.filter (·.leave.basis.isNone && (cfg.profile tool).effect != .read)).map (s.literal c ·.text)
    let output : Block := { label := .untrusted, text := w.tool sent, place := c.place, source := some (.tool tool) }
    let out := s.deliver c output.text (s.quarantine.nextId c.place.subject ruled.length)
    { reply := out.reply, sent, filings := (ruled ++ [output]).map .kept ++ out.filings
      facts := passes.map (fun pass => .noted c (.sent pass.use pass.text)) ++ out.facts }

def perform (doubted : Bool) (op : Op) : Outcome :=
  if !op.handles.all fun n => (c, n) ∈ s.memory.handles then { reply := .fail } else
  match op with
  | .write text => s.compose cfg c .note text .read doubted
  | .propose text use => s.compose cfg c .lesson text use doubted
  | .recall id => s.recall cfg c id
  | .search query => s.search cfg c query
  | .flag id reason => s.flag cfg c id reason
  | .forget id => s.forget cfg c id
  | .derive task given => s.capture c (w.findings c.place.subject task (s.evidence w c given))
  | .display _ => { reply := .ack }
  | .confirm handle use => s.confirmHandle cfg c handle use
  | .call tool arguments => s.call cfg w c tool arguments

/-- A no from elsewhere counts only when a note would carry its text into a wider scope unreviewed. -/
def _root_.Witan.Memory.doubts (m : Memory) (c : Conversation) : Op → Bool
  | .write text => c.mediated && m.refusedWithin text c.place
  | _ => false

def act (op : Op) : Outcome := (s.view c.place.subject).perform cfg w c (s.memory.doubts c op) op

end State
end Witan
