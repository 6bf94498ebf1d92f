import Witan.Proofs.Passes

/-! Theorem 2: untrusted content reaches a planner only through the transcript. -/
namespace Witan

/-- Two executions of one planner, in worlds that differ in any way at all, that have the same
transcript, give the planner the same replies, so long as none of its conversations is a guarded agent's. -/
def ReasoningIntegrity (cfg : Setup) : Prop :=
  ∀ (planner : Planner) (world world' : Nat → World) (n : Nat), (∀ replies, (planner replies).1.guarded = false) →
    (run cfg planner world n).transcript = (run cfg planner world' n).transcript →
    (run cfg planner world n).replies = (run cfg planner world' n).replies

/-- All of an outcome that can ever bear on a reply. -/
def Outcome.visible (out : Outcome) : List Fact × Option TakeBack × Reply := (out.facts, out.takeBack, out.reply)

theorem attempt_visible {cfg : Setup} {s s' : State} {p p' granted granted'}
    (answer : (s.attempt cfg p granted).answer = (s'.attempt cfg p' granted').answer)
    (after : ∀ passes, (granted passes).visible = (granted' passes).visible) :
    (s.attempt cfg p granted).visible = (s'.attempt cfg p' granted').visible := by
  simp only [attempt_answer] at answer
  simp only [State.attempt, answer]
  split
  · simpa only [Outcome.visible] using after _
  · simp only [Outcome.visible]

/-- Given the gate's answer, no operation's reply or facts depend on the quarantine, the reader or a tool. -/
theorem perform_visible {cfg : Setup} (checked : cfg.checksLabel) {w w' : World} {m : Memory} {q q' : Quarantine} {c : Conversation} {doubted op}
    (unguarded : c.guarded = false)
    (answer : (State.perform cfg w ⟨m, q⟩ c doubted op).answer = (State.perform cfg w' ⟨m, q'⟩ c doubted op).answer) :
    (State.perform cfg w ⟨m, q⟩ c doubted op).visible = (State.perform cfg w' ⟨m, q'⟩ c doubted op).visible := by
  unfold State.perform at answer ⊢
  cases gave : op.handles.all fun n => (c, n) ∈ m.handles
  · simp only [Bool.not_false, if_true, Outcome.visible]
  simp only [gave, Bool.not_true, Bool.false_eq_true, if_false] at answer ⊢
  cases op with
  | write | propose => rfl
  | recall =>
    simp only [State.recall, checked, if_true]
    split <;> rfl
  | forget => simp only [State.forget]; split; rfl; split <;> rfl
  | confirm | call =>
    simp only [State.confirmHandle, State.call, State.deliver, unguarded] at answer ⊢
    exact attempt_visible answer fun _ => rfl
  | _ => rfl

/-- Nor does what memory loses when a note is forgotten. -/
theorem forgotten_facts (s : State) (note) : (s.takeBack (some (.forgotten note))).facts =
    (s.memory.blocks.filter fun b => b.id == note || note ∈ b.parents).map (.marked .revoked ·.id) := by
  simp [State.takeBack, State.sweep, State.extent, State.strike, Change.and]

theorem act_visible {cfg : Setup} (checked : cfg.checksLabel) {w w' : World} {s s' : State} {c : Conversation} {op} (unguarded : c.guarded = false)
    (same : s.memory = s'.memory) (answer : (s.act cfg w c op).answer = (s'.act cfg w' c op).answer) :
    (s.carryOut (s.act cfg w c op).toPlan).memory = (s'.carryOut (s'.act cfg w' c op).toPlan).memory ∧
      (s.act cfg w c op).reply = (s'.act cfg w' c op).reply := by
  have visible : (s.act cfg w c op).visible = (s'.act cfg w' c op).visible := by
    obtain ⟨m, q⟩ := s
    obtain ⟨_, q'⟩ := s'
    subst same
    exact perform_visible checked unguarded answer
  simp only [Outcome.visible, Prod.mk.injEq] at visible
  obtain ⟨facts, taken, reply⟩ := visible
  refine ⟨?_, reply⟩
  simp only [State.carryOut, State.effects, State.apply, Change.and, facts, taken, same]
  cases h : (s'.act cfg w' c op).takeBack with
  | none => rfl
  | some t => obtain ⟨_, _, _, _, rfl⟩ := perform_takeBack h; simp only [forgotten_facts]

/-- **Theorem 2.** -/
theorem reasoning_integrity (cfg : Setup) (checked : cfg.checksLabel) : ReasoningIntegrity cfg := by
  intro planner world world' n unguarded
  suffices _ → (run cfg planner world n).state.memory = (run cfg planner world' n).state.memory ∧ _ from
    fun same => (this same).2
  induction n with
  | zero => exact fun _ => ⟨rfl, rfl⟩
  | succ n ih =>
    simp only [run, List.cons.injEq, Prod.mk.injEq]
    rintro ⟨⟨facts, answer⟩, earlier⟩
    have ⟨memory, replies⟩ := ih earlier
    rw [replies] at answer ⊢
    have now := act_visible checked (unguarded _) (by rw [happenAll_memory, happenAll_memory, facts, memory]) answer
    exact ⟨now.1, now.2, rfl⟩

end Witan
