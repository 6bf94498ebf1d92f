import Witan.Model.Planner

/-! Whole executions: as a list of steps, and as a planner that answers each reply. -/
namespace Witan

inductive Step | event (e : Event) | act (w : World) (c : Conversation) (op : Op)

def Step.subject : Step → Nat
  | .event e => e.subject
  | .act _ c _ => c.place.subject

def Step.plan (cfg : Setup) (s : State) : Step → Plan
  | .event e => s.plan cfg e
  | .act w c op => (s.act cfg w c op).toPlan

def State.step (cfg : Setup) (s : State) (step : Step) : State := s.carryOut (step.plan cfg s)

/-- The state after some steps, which are listed with the latest first. -/
def State.after (cfg : Setup) (s : State) : List Step → State
  | [] => s
  | step :: earlier => (s.after cfg earlier).step cfg step

/-- The state after some events in order, and what memory learnt. -/
def State.happenAll (cfg : Setup) (s : State) : List Event → State × List Fact
  | [] => (s, [])
  | e :: rest =>
    let last := (s.step cfg (.event e)).happenAll cfg rest
    (last.1, (s.effects (s.plan cfg e)).facts ++ last.2)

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
    { state := before.1.carryOut out.toPlan, replies := out.reply :: r.replies, sent := out.sent
      transcript := (before.2, out.answer) :: r.transcript }

end Witan
