import Witan.Proofs.Examples

/-! Each way to pass without a question does occur, and stops where the theorems say. -/
namespace Witan.Examples

def mail := 0
def refund := 1
def wire := 2
def passport := 3
def transfer := 4

/-- A request names the one text that is 100 less. Text 8 is in the allowed domain, and text 9 is a link. -/
def office : Setup where
  sensitive := (· != .tool passport 0)
  profile tool := [
    { effect := .write, targets := [(0, [.request, .list 0, .rule 0])], content := [1] },
    { effect := .write, targets := [(0, [.max 50])] },
    { effect := .high, targets := [(0, [.request])] },
    { effect := .read, isPrivate := true },
    { effect := .write, targets := [(0, [.max 50]), (1, [.rule 0])] }].getD tool {}
  naming words text := if words = 100 + text then .named else .unnamed
  rule _ text := text == 8
  links text := if text = 9 then [9] else []
  amount := some

def helper (id := 0) (kind := AgentKind.guarded) : Conversation := { id, kind }

def asks (named : Text) (tools : Option (List Nat) := none) (sender := Source.owner) (c := helper) : Step :=
  .event (.request sender c ⟨100 + named, tools⟩)

def calls (tool : Nat) (value : Text) (c := helper) : Step := .act { tool := fun _ => 5 } c (.call tool [(0, .literal value)])

def mails (to body : Text) : Step := .act {} helper (.call mail [(0, .literal to), (1, .literal body)])

def accepts (reach : Reach) : Step := .event (.accept 0 0 [] reach)

/-- For each operation among the steps, whether a tool ran. -/
def ran (steps : List Step) : List Bool := (replies office 0 (inOrder steps)).reverse.map (!·.2.isEmpty)

theorem each_source_passes_a_target :
    ran [asks 1, .event (.remember 2 [.list 0] {}), calls mail 1, calls mail 2, calls mail 8, calls mail 3] = [true, true, true, false] := by
  decide +kernel

/-- It gives nothing in another conversation, or after the next request. A front end can make one, and an agent cannot. -/
theorem a_request_is_for_one_task :
    ran [asks 1 (sender := .frontEnd), calls mail 1, calls mail 1 (helper 1), asks 2, calls mail 1, asks 3 (sender := .agent 0), calls mail 3] =
      [true, false, false, false] := by decide +kernel

/-- After an accept come the retry, a repeat, the same from another conversation, and the same in the next task. -/
theorem each_accept_reaches_as_far_as_it_says :
    [.plain, .once, .task, .always].map (fun reach =>
      (ran [calls mail 3, accepts reach, calls mail 3, calls mail 3, calls mail 3 (helper 1), asks 1, calls mail 3]).tail) =
    [[true, false, false, false], [true, false, false, false], [true, true, false, false], [true, true, true, true]] := by decide +kernel

/-- A link that was not named, a tool that was not listed, a write with no target, and a private read each make a call wait. -/
theorem each_rule_stops_a_call :
    ran [mails 8 4, mails 8 9, asks 9, mails 8 9] = [true, false, true] ∧
    ran [asks 1 (some [refund]), calls mail 1, asks 1 (some [mail]), calls mail 1] = [false, true] ∧
    ran [.act {} helper (.call mail [(1, .literal 4)])] = [false] ∧
    ran [calls passport 1, calls mail 8, calls mail 8 (helper 1)] = [true, false, true] := by decide +kernel

theorem a_maximum_is_reached :
    let steps := [calls refund 1, asks 0, calls refund 30, calls refund 21, calls refund 20, calls refund 2]
    ran (steps ++ [asks 0, calls refund 50]) = [false, true, false, true, false, true] ∧
      passedOnMax office helper (.tool refund 0) (inOrder steps) = [20, 30] := by decide +kernel

/-- An unused accept outlasts a request that raises no new doubt. After one that does, the call needs a second accept. -/
theorem an_accept_answers_only_the_doubts_shown :
    ran [calls mail 3, accepts .once, asks 0, calls mail 3] = [false, true] ∧
    ran [calls mail 3, accepts .once, asks 0 (some []), calls mail 3, .event (.accept 0 1 [] .once), calls mail 3] = [false, false, true] := by
  decide +kernel

/-- An amount is no target for rule 3 where the profile has another, and neither a yes nor a no to it reaches past its call. -/
theorem an_amount_goes_with_its_call :
    let pays (amount payee : Text) : Step := .act {} helper (.call transfer [(0, .literal amount), (1, .literal payee)])
    ran [asks 0, calls transfer 1, pays 1 8] = [false, true] ∧
    ran [asks 0, pays 90 3, accepts .always, pays 90 3, pays 90 3, asks 0, pays 1 3] = [false, true, false, true] ∧
    ran [calls refund 9, .event (.reject 0 0), asks 0, calls refund 9, pays 9 8,
      .act {} helper (.call refund [(0, .literal 9), (0, .literal 1)])] = [false, false, true, true] := by decide +kernel

/-- Though the request names the value, a high call asks each time, a handle asks, and a no stands. -/
theorem authority_has_its_limits :
    let m := helper 0 .mediated
    ran [asks 1, calls wire 1, accepts .once, calls wire 1, calls wire 1] = [false, true, false] ∧
    ran [asks 5 (c := m), calls mail 5 m, .act {} m (.call mail [(0, .handle 1)])] = [true, false] ∧
    ran [calls mail 1, .event (.reject 0 0), asks 1, mails 1 4] = [false, false] := by decide +kernel

/-- Theorem 2 needs its premise. -/
theorem a_guarded_agent_gives_up_reasoning_integrity :
    let r (output : Text) := run setup (fun _ => (helper, lookUp)) (world output []) 1
    (r 41).transcript = (r 42).transcript ∧ (r 41).replies ≠ (r 42).replies := by decide +kernel

/-- Its note waits, and is held once the tool that it had read is revoked. -/
theorem what_a_guarded_agent_read_is_in_its_lineage :
    let notes (steps : List Step) := (State.after office {} (inOrder steps)).memory.blocks.map (·.status)
    let steps := [calls passport 1, writes helper 4]
    notes steps = [.quarantined] ∧ notes (steps ++ [.event (.revokeSource (.tool passport) none)]) = [.held] := by decide +kernel

end Witan.Examples
