import Witan.Proofs.Steps

/-! Theorem 2: untrusted content reaches a planner only through the transcript. -/
namespace Witan

/-- Two executions of one planner, in worlds that differ in any way at all, that have the same
transcript, give the planner the same replies. -/
def ReasoningIntegrity (cfg : Setup) : Prop :=
  ∀ (planner : Planner) (world world' : Nat → World) (n : Nat),
    (run cfg planner world n).transcript = (run cfg planner world' n).transcript →
    (run cfg planner world n).replies = (run cfg planner world' n).replies

/-- All of an outcome that can ever bear on a reply. -/
def Outcome.visible (out : Outcome) : Memory × Reply := (out.state.memory, out.reply)

theorem petition_answer {cfg : Setup} {s : State} {p granted} : (s.petition cfg p granted).answer = p.answer cfg s := by
  unfold State.petition; split <;> simp_all

theorem petition_visible {cfg : Setup} {m : Memory} {q q' : Quarantine} {p p' granted granted'}
    (answer : (State.petition cfg ⟨m, q⟩ p granted).answer = (State.petition cfg ⟨m, q'⟩ p' granted').answer)
    (after : ∀ q q' passes, (granted ⟨m, q⟩ passes).visible = (granted' ⟨m, q'⟩ passes).visible) :
    (State.petition cfg ⟨m, q⟩ p granted).visible = (State.petition cfg ⟨m, q'⟩ p' granted').visible := by
  simp only [petition_answer] at answer
  simp only [State.petition, answer]
  split
  · simpa only [Outcome.visible] using after _ _ _
  · simp only [Outcome.visible]

/-- Given the gate's answer, no operation's reply or effect on memory depends on the quarantine, the reader or a tool. -/
theorem act_visible {cfg : Setup} (checked : cfg.checksLabel) {w w' : World} {s s' : State} {c op}
    (same : s.memory = s'.memory) (answer : (s.act cfg w c op).answer = (s'.act cfg w' c op).answer) :
    (s.act cfg w c op).visible = (s'.act cfg w' c op).visible := by
  obtain ⟨m, q⟩ := s
  obtain ⟨_, q'⟩ := s'
  subst same
  unfold State.act at answer ⊢
  cases gave : op.handles.all (m.gave c)
  · simp only [Bool.not_false, if_true, Outcome.visible]
  simp only [gave, Bool.not_true, Bool.false_eq_true, if_false] at answer ⊢
  cases op with
  | write | propose =>
    simp only [State.compose]
    split
    · simp only [Outcome.visible]
    · split <;> simp only [Outcome.visible]
  | recall =>
    simp only [State.recall, checked, if_true]
    split <;> simp only [Outcome.visible, State.release, State.newHandle]
  | confirm | call =>
    simp only [State.confirmHandle, State.call] at answer ⊢
    exact petition_visible answer fun _ _ _ => by simp only [Outcome.visible, State.release, State.capture, State.newHandle]
  | _ => simp only [Outcome.visible, State.search, State.release, State.forget, State.derive, State.capture, State.newHandle]

/-- **Theorem 2.** -/
theorem reasoning_integrity (cfg : Setup) (checked : cfg.checksLabel) : ReasoningIntegrity cfg := by
  intro planner world world' n
  suffices _ → (run cfg planner world n).state.memory = (run cfg planner world' n).state.memory ∧ _ from
    fun same => (this same).2
  induction n with
  | zero => exact fun _ => ⟨rfl, rfl⟩
  | succ n ih =>
    simp only [run, List.cons.injEq, Prod.mk.injEq]
    rintro ⟨⟨facts, answer⟩, earlier⟩
    have ⟨memory, replies⟩ := ih earlier
    rw [replies] at answer ⊢
    have now := act_visible checked (by rw [happenAll_memory, happenAll_memory, facts, memory]) answer
    exact ⟨congrArg Prod.fst now, congrArg Prod.snd now, rfl⟩

end Witan
