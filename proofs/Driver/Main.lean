import Driver.Syntax

/-! The model as a program. It reads one step a line, and writes each with its result. -/
namespace Driver
open Witan

/-! This setup is the twin of `tie/setup_test.go`. -/

def conversations : List Conversation := [
  ⟨0, 0, true, ⟨0, 0⟩⟩, ⟨1, 0, true, ⟨0, 0⟩⟩, ⟨2, 1, false, ⟨0, 0⟩⟩,
  ⟨3, 1, false, ⟨0, 0⟩⟩, ⟨4, 1, false, ⟨0, 1⟩⟩, ⟨5, 2, true, ⟨1, 0⟩⟩]

/-- The blocks that have a word in them, each text once. -/
def matching (order : List Ref) (word : Nat) (blocks : List Block) : List Ref :=
  let hits := blocks.filter fun b => b.text != 0 && b.text % 100 % 3 == word
  ((hits.mergeSort (order.idxOf ·.id ≤ order.idxOf ·.id)).eraseDupsBy (·.text == ·.text)).map (·.id)

def setup (order : List Ref) : Setup where
  sensitive use := !(use matches .tool 0 2 | .tool 2 _)
  mayReview use text := text != 6 && !(text == 5 && use matches .tool 0 _)
  reusable use := !(use matches .tool 1 _)
  trustsCommunity use := use matches .read | .tool 0 1
  order := order.idxOf
  rank := matching order

/-- Every block and request, as the owner's API shows it. -/
def inventory (s : State) : List String :=
  let lineage := s.lineage
  let block (b : Block) :=
    -- The pane's copy of a whole call, which has text 0, is never used, and has no expiry in the store.
    let flags := (if b.singleUse then " single-use" else "") ++ (if b.expired && b.text != 0 then " expired" else "")
    let parents := (lineage.filter (·.2 == b.id)).map (·.1)
    s!"{b.released} {b.place.space}/{b.place.subject} {b.status}{flags} for{set b.uses} from{set parents}"
  let request : Request × Nat → String := fun (r, n) =>
    if r.progress != .waiting then s!"r{n} closed"
    else spaced (s!"r{n}" :: r.values.map fun v => s!"{v.use}{set ((s.candidates v).map (·.id))}")
  s.blocks.map block ++ s.quarantine.requests.zipIdx.map request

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
    tool := fun sent => if sent = [] then 0 else outputs.headD 0 }
  let out := s.state.act (setup s.order) world c op
  let bases := match op, out.answer with
    | .call .., .accept passes => [spaced ("on" :: passes.map (toString ·.2.id))]
    | _, _ => []
  let sent := if out.sent = [] then [] else [spaced ("ran" :: out.sent.map fun (use, text) => s!"{use}={text}")]
  s.advance out.state (toString out.reply :: sent ++ bases)

def Session.step (s : Session) : List String → Option (Session × List String)
  | "begin" :: order => do pure ({ order := ← order.mapM ref }, ["ok"])
  | "count" :: words => do
    let verdicts ← (words.dropWhile (· != "of")).tail.mapM verdict
    let status := (← rule (words.takeWhile (· != "of"))).status (· % 3) verdicts
    pure (s, [spaced (toString status :: (Quorum.standings verdicts).map toString)])
  | "world" :: words => do pure (s.advance (s.state.happen (setup s.order) (← event words)).1 ["ok"])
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
