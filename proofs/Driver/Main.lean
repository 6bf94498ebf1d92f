import Driver.Syntax

/-! The model as a program. It reads one step a line, and writes each with its result. -/
namespace Driver
open Witan

/-! This setup is the twin of `tie/setup_test.go`. -/

def conversations : List Conversation := [
  ⟨0, 0, .mediated, ⟨0, 0⟩, [0]⟩, ⟨1, 0, .mediated, ⟨0, 0⟩, [0]⟩, ⟨2, 0, .mediated, ⟨0, 1⟩, [0]⟩, ⟨3, 0, .mediated, ⟨0, 2⟩, [0]⟩,
  ⟨4, 1, .open, ⟨0, 0⟩, [0]⟩, ⟨5, 1, .open, ⟨0, 0⟩, [0]⟩, ⟨6, 1, .open, ⟨0, 1⟩, [0]⟩, ⟨7, 1, .open, ⟨0, 2⟩, [0]⟩,
  ⟨8, 2, .mediated, ⟨1, 0⟩, [1, 0]⟩, ⟨9, 2, .mediated, ⟨1, 1⟩, [1, 0]⟩, ⟨10, 2, .mediated, ⟨0, 0⟩, [1, 0]⟩, ⟨11, 3, .open, ⟨1, 0⟩, [1]⟩,
  ⟨12, 4, .guarded, ⟨0, 0⟩, [0]⟩, ⟨13, 4, .guarded, ⟨0, 0⟩, [0]⟩, ⟨14, 4, .guarded, ⟨0, 1⟩, [0]⟩]

def profile : Nat → Profile
  | 1 => { markedHigh := true }
  | 2 => { markedSafe := true }
  | 3 => { effect := .write, targets := [(0, [.request, .list 0, .rule 0])], content := [1] }
  | 4 => { effect := .write, targets := [(0, [.max 60, .request]), (1, [.rule 1, .request])] }
  | 5 => { effect := .high, targets := [(0, [.list 0, .request])] }
  | 6 => { effect := .read, isPrivate := true }
  | 7 => { effect := .read, targets := [(0, [.request, .rule 0])] }
  | 8 => { effect := .write, content := [0], untargeted := true }
  | _ => {}

/-- Texts 20 to 90 are those numbers. -/
def amount (text : Text) : Option Nat := if 20 ≤ text ∧ text ≤ 90 then some text else none

/-- What the gate stores for a call that it did not send. -/
def notSent : Text := 99

/-- The blocks that have a word in them, each text once: the newest first, and then the claims, which have no time here. -/
def matching (order : List Ref) (word : Nat) (blocks : List Block) : List Ref :=
  let hits := blocks.filter fun b => b.text != 0 && b.text < 200 && b.text % 100 ≤ 7 && b.text % 100 % 3 == word
  let (claims, stored) := hits.partition (·.label == .community)
  ((stored.reverse ++ claims.mergeSort (order.idxOf ·.id ≤ order.idxOf ·.id)).eraseDupsBy (·.text == ·.text)).map (·.id)

def setup (order : List Ref) : Setup where
  sensitive use := !(use matches .tool 0 2 | .tool 2 _ | .tool 5 1 | .tool 6 _ | .tool 7 _)
  profile
  amount
  naming words text :=
    if text != words / 100 % 100 && text != words % 100 then .unnamed else if (amount text).isSome then .mentioned else .named
  links text := if text = 9 ∨ text = 10 then [9] else []
  rule n text := (n, text) matches (0, 8) | (1, 11) | (1, 12)
  protects tool text := text == 12 && (profile tool).effect != .read
  mayReview use text := text != 6 && !(text == 5 && use matches .tool 0 _)
  reusable use := !(use matches .tool 1 _ | .tool 5 _)
  trustsCommunity use := use matches .read | .tool 0 1
  order b := order.idxOf b.id
  -- The agent's first namespace, then the wider scope, then the store's last id.
  preference c b := (2 * c.spaces.idxOf b.place.space + min b.place.subject 1 + 1) * order.length - order.idxOf b.id
  rank word blocks := (matching order word blocks).mergeSort (order.idxOf · ≤ order.idxOf ·)

/-- Every block and request, as the owner's API shows it. -/
def inventory (s : State) : List String :=
  let lineage := s.lineage
  let block (b : Block) :=
    -- The pane's copy of a whole call, which has text 0, is never used, and has no expiry in the store.
    let status := if b.expired && b.live && b.text != 0 then "expired"
      else if b.isEvidence && b.status == .quarantined && s.memory.refuses b.text b.place [.read] then "rejected"
      else toString b.status
    let flags := if b.singleUse then " single-use" else ""
    let parents := (lineage.filter (·.2 == b.id)).map (·.1)
    s!"{b.released} {b.place.space}/{b.place.subject} {status}{flags} for{set b.uses} from{set parents}"
  let request (r : Request) :=
    let name := s!"r{r.subject}.{r.number}"
    if r.progress != .waiting then s!"{name} closed"
    else spaced (name :: r.values.map fun v => s!"{v.use}{set ((s.candidates v).map (·.id))}")
  s.blocks.map block ++ s.quarantine.requests.map request

structure Session where
  order : List Ref := []
  state : State := {}
  inventory : List String := []

/-- Adds to some results whatever is new in the inventory. -/
def Session.advance (old : Session) (state : State) (results : List String) : Session × List String :=
  let now := Driver.inventory state
  ({ old with state, inventory := now }, results ++ now.filter (· ∉ old.inventory))

def Session.plan (s : Session) (c : Conversation) (op : Op) (outputs : List Text) : Session × List String :=
  let world : World := {
    select := matching s.order, reader := fun _ _ => outputs
    tool := fun sent => if sent = [] then notSent else outputs.headD 0 }
  let out := s.state.act (setup s.order) world c op
  let bases := match op, out.answer with
    | .call .., .accept passes => [spaced ("on" :: passes.map (toString ·.leave))]
    | _, _ => []
  let sent := if out.sent = [] then [] else [spaced ("ran" :: out.sent.map fun (use, text) => s!"{use}={text}")]
  s.advance (s.state.carryOut out.toPlan) (toString out.reply :: sent ++ bases)

def Session.step (s : Session) : List String → Option (Session × List String)
  | "begin" :: order => do pure ({ order := ← order.mapM ref }, ["ok"])
  | "count" :: words => do
    let verdicts ← (words.dropWhile (· != "of")).tail.mapM verdict
    let status := (← rule (words.takeWhile (· != "of"))).status (· % 3) verdicts
    pure (s, [spaced (toString status :: (Quorum.standings verdicts).map toString)])
  | "world" :: words => do pure (s.advance (s.state.step (setup s.order) (.event (← event conversations words))) ["ok"])
  | who :: words => do
    let (op, outputs) ← op words
    pure (s.plan (← conversations[← numberAfter "p" who]?) op outputs)
  | [] => none

end Driver

def main : IO UInt32 := do
  let (stdin, stdout) := (← IO.getStdin, ← IO.getStdout)
  let mut session : Driver.Session := {}
  repeat
    let line ← stdin.getLine
    if line.isEmpty then break
    let step := line.trimAscii.toString
    let some (next, results) := session.step (step.splitOn " ")
      | IO.eprintln s!"not a step: {step}"; return 1
    session := next
    stdout.putStrLn s!"{step} => {"; ".intercalate results}"
  return 0
