import Witan.Proofs.Steps

/-! Theorem 1: only what was vouched for reaches a sensitive parameter. -/
namespace Witan
open List

/-- In every execution, a text reaches a sensitive parameter of a tool only if an earlier fact
vouches for exactly that text, tool and parameter. No operation of a planner adds a fact to the transcript. -/
def ActionIntegrity (cfg : Setup) : Prop :=
  ∀ (planner : Planner) (world : Nat → World) (n tool parameter : Nat) (text : Text),
    cfg.sensitive (.tool tool parameter) →
    (.tool tool parameter, text) ∈ (run cfg planner world n).sent →
    ∃ turn ∈ (run cfg planner world n).transcript, ∃ fact ∈ turn.1, fact.Vouches cfg text (.tool tool parameter)

theorem run_explained {cfg planner world} {facts : Fact → Prop} (n : Nat)
    (planned : ∀ fact, (∀ text use, ¬ fact.Vouches cfg text use) → facts fact)
    (known : ∀ turn ∈ (run cfg planner world n).transcript, ∀ fact ∈ turn.1, facts fact) :
    Explained facts (run cfg planner world n).state.memory := by
  induction n with
  | zero => exact ⟨of_nil, of_nil⟩
  | succ n ih =>
    have before := (ih fun turn h => known turn (mem_cons_of_mem _ h)).learnAll (known _ mem_cons_self)
    rw [← happenAll_memory] at before
    refine before.learnAll fun fact mem => planned fact fun _ _ vouches => ?_
    rcases State.act_facts mem with h | h <;> cases fact <;> first | exact h | exact vouches

theorem sent_is_backed {cfg : Setup} (checked : cfg.checksUse) {w} {s : State} {c doubted op use text} (sensitive : cfg.sensitive use)
    (sent : (use, text) ∈ (s.perform cfg w c doubted op).sent) : ∃ b, b.text = text ∧ s.memory.Backs cfg use b := by
  unfold State.perform at sent
  split at sent
  · cases sent
  cases op with
  | call tool arguments =>
    simp only [State.call, State.attempt, Attempt.sent] at sent
    split at sent
    · dsimp only at sent
      split at sent
      · cases sent
      obtain ⟨want, wanted, h⟩ := mem_filterMap.mp sent
      obtain ⟨b, pass, h⟩ := Option.map_eq_some_iff.mp h
      cases h
      have gated : want.gated := by obtain ⟨_, _, rfl⟩ := mem_map.mp wanted; exact sensitive
      exact ⟨b, rfl, Attempt.pass_backs checked (if_pos gated ▸ pass)⟩
    · cases sent
  | write | propose | recall | confirm | forget =>
    simp only [State.compose, State.recall, State.confirmHandle, State.attempt, State.forget] at sent
    repeat' split at sent
    all_goals cases sent
  | _ => cases sent

/-- **Theorem 1.** -/
theorem action_integrity (cfg : Setup) (checked : cfg.checksUse) : ActionIntegrity cfg := by
  intro planner world n tool parameter text sensitive sent
  cases n with
  | zero => cases sent
  | succ n =>
    let facts (fact : Fact) := ∀ text use, fact.Vouches cfg text use → ∃ turn ∈ (run cfg planner world (n + 1)).transcript, fact ∈ turn.1
    have explained := (@run_explained cfg planner world facts n (fun _ idle _ _ h => (idle _ _ h).elim)
      fun turn h _ mem _ _ _ => ⟨turn, mem_cons_of_mem _ h, mem⟩).learnAll fun _ mem _ _ _ => ⟨_, mem_cons_self, mem⟩
    rw [← happenAll_memory] at explained
    obtain ⟨b, rfl, backs⟩ := sent_is_backed checked sensitive sent
    obtain ⟨fact, known, vouches⟩ := (explained.backs backs.of_only).resolve_right fun h => Use.noConfusion h.1
    obtain ⟨turn, h, mem⟩ := known _ _ vouches
    exact ⟨turn, h, fact, mem, vouches⟩

end Witan
