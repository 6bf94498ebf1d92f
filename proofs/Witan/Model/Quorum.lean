/-! Standings and the two quorum rules: the model of package `quorum`. -/
namespace Witan.Quorum

inductive Kind | accept | reject | dispute | withdraw
  deriving DecidableEq

def Kind.rank : Kind → Nat
  | accept => 0 | reject => 1 | dispute => 2 | withdraw => 3

structure Verdict where
  time : Nat
  voter : Nat
  kind : Kind
  deriving DecidableEq

/-- Standings are counted by time, then kind, then voter. -/
abbrev Verdict.Before (a b : Verdict) : Prop :=
  a.time < b.time ∨ a.time = b.time ∧
    (a.kind.rank < b.kind.rank ∨ a.kind.rank = b.kind.rank ∧ a.voter < b.voter)

/-- A voter's standing is its highest kind, at the earliest time of that kind. -/
abbrev Verdict.Stands (v : Verdict) (verdicts : List Verdict) : Prop :=
  ∀ u ∈ verdicts, u.voter = v.voter →
    u.kind.rank < v.kind.rank ∨ u.kind.rank = v.kind.rank ∧ v.time ≤ u.time

def enter (v : Verdict) : List Verdict → List Verdict
  | [] => [v]
  | u :: rest => if v.Before u then v :: u :: rest else if v = u then u :: rest else u :: enter v rest

def standings (verdicts : List Verdict) : List Verdict :=
  (verdicts.filter fun v => decide (v.Stands verdicts)).foldr enter []

inductive Status | candidate | confirmed | disputed | evicted
  deriving DecidableEq

/-- The rule `margin`. Outside support is off if `outside` is 0. -/
structure Margin where
  quorum : Nat
  weight : Nat
  evict : Nat
  outside : Nat := 0

def Margin.step (m : Margin) (score : Int) (v : Verdict) : Int :=
  match v.kind with
  | .accept => score + 1
  | .reject => score - m.weight
  | .dispute => min score m.quorum - m.weight
  | .withdraw => score

def Margin.score (m : Margin) (counted : List Verdict) : Int := counted.foldl m.step 0

/-- Without any one family, the score with `outside` for its quorum must reach `outside`. -/
def Margin.supported (m : Margin) (family : Nat → Nat) (counted : List Verdict) : Bool :=
  m.outside == 0 || counted.all fun v =>
    (m.outside : Int) ≤ { m with quorum := m.outside }.score (counted.filter (family ·.voter != family v.voter))

def Margin.status (m : Margin) (family : Nat → Nat) (counted : List Verdict) : Status :=
  if m.quorum ≤ m.score counted ∧ m.supported family counted then .confirmed
  else if m.score counted ≤ -m.evict then .evicted
  else if counted.any (·.kind == .dispute) then .disputed
  else .candidate

/-- The rule `panel`: an objection hands the claim to the next `seats` voters, of whom `bar` must accept. -/
structure Panel where
  quorum : Nat
  seats : Nat
  bar : Nat

inductive Stage
  | unopposed (accepts : Nat)
  | review (accepts objections : Nat)

def Panel.status (p : Panel) : Stage → Status
  | .unopposed a => if p.quorum ≤ a then .confirmed else .candidate
  | .review a o => if p.bar ≤ a then .confirmed else if p.seats - p.bar < o then .evicted else .disputed

def Panel.step (p : Panel) (stage : Stage) (v : Verdict) : Stage :=
  match stage, v.kind with
  | _, .withdraw => stage
  | .unopposed a, .accept => .unopposed (a + 1)
  | .unopposed _, _ => .review 0 0
  | .review a o, kind =>
    if p.status stage = .evicted then stage
    else if kind = .accept then (if a + o = p.seats then stage else .review (a + 1) o)
    else if p.bar ≤ a ∧ (kind = .dispute ∨ a + o = p.seats) then .review 0 0
    else .review a (o + 1)

inductive Rule | margin (m : Margin) | panel (p : Panel)

/-- The status of a claim with these verdicts. `family` gives each voter's family. -/
def Rule.status (family : Nat → Nat) (verdicts : List Verdict) : Rule → Status
  | margin m => m.status family (standings verdicts)
  | panel p => p.status ((standings verdicts).foldl p.step (.unopposed 0))

end Witan.Quorum
