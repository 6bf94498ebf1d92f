import Witan.Proofs.Steps

/-! Theorem 1: only what was vouched for reaches a sensitive parameter. -/
namespace Witan
open List

/-- In every execution, a text reaches a sensitive parameter of a tool only if an earlier fact
vouches for exactly that text, tool and parameter. No operation of a planner makes a fact. -/
def ActionIntegrity (cfg : Setup) : Prop :=
  ∀ (planner : Planner) (world : Nat → World) (n tool parameter : Nat) (text : Text),
    cfg.sensitive (.tool tool parameter) →
    (.tool tool parameter, text) ∈ (run cfg planner world n).sent →
    ∃ turn ∈ (run cfg planner world n).transcript, ∃ fact ∈ turn.1, fact.Vouches cfg text (.tool tool parameter)

/-- Every tool use that these blocks allow is vouched for by one of the facts. -/
def Vouched (cfg : Setup) (facts : Fact → Prop) (blocks : List Block) : Prop :=
  ∀ b ∈ blocks, ∀ use ∈ b.uses, use ≠ .read → ∃ fact, facts fact ∧ fact.Vouches cfg b.text use

theorem Grown.vouched {cfg facts name allowed old new} (grown : Grown name allowed old new)
    (fresh : ∀ b, allowed b → Vouched cfg facts [b]) (h : Vouched cfg facts old) : Vouched cfg facts new := by
  induction grown with
  | same => exact h
  | store allowed _ ih =>
    intro b hb
    rcases mem_append.mp hb with hb | hb
    · exact ih b hb
    · cases mem_singleton.mp hb; have := fresh _ allowed _ mem_cons_self; exact this
  | @mark _ mark _ _ ih =>
    intro b hb
    obtain ⟨a, ha, rfl⟩ := mem_map.mp hb
    have : (a.mark mark).text = a.text ∧ ∀ use ∈ (a.mark mark).uses, use ∈ a.uses := by
      cases mark <;> grind [Block.mark]
    split
    · exact fun use h => this.1 ▸ ih a ha use (this.2 use h)
    · exact ih a ha

structure Explained (cfg : Setup) (facts : Fact → Prop) (m : Memory) : Prop where
  blocks : Vouched cfg facts m.blocks
  claims : ∀ c ∈ m.claims, facts (.claimed c)

theorem Explained.learn {cfg facts m} (h : Explained cfg facts m) {fact} (known : facts fact) :
    Explained cfg facts (m.learn fact) where
  blocks := (learn_grown cfg m fact).vouched (fun _ vouches _ hb use hu _ => by
    cases mem_singleton.mp hb; exact ⟨fact, known, vouches use hu⟩) h.blocks
  claims := by have := h.claims; cases fact <;> grind [Memory.learn, Memory.trust]

theorem Explained.happenAll {cfg facts} {s : State} (h : Explained cfg facts s.memory) {events}
    (known : ∀ fact ∈ (s.happenAll cfg events).2, facts fact) : Explained cfg facts (s.happenAll cfg events).1.memory := by
  rw [happenAll_memory]
  exact foldlRecOn _ _ h fun _ h fact mem => h.learn (known fact mem)

theorem Explained.act {cfg facts} {s : State} (h : Explained cfg facts s.memory) {w c op} :
    Explained cfg facts (s.act cfg w c op).state.memory :=
  have planned := act_planned cfg w s c op
  ⟨planned.memory.vouched (by grind [Vouched]) h.blocks, planned.claims ▸ h.claims⟩

theorem run_explained {cfg planner world facts} (n : Nat)
    (known : ∀ turn ∈ (run cfg planner world n).transcript, ∀ fact ∈ turn.1, facts fact) :
    Explained cfg facts (run cfg planner world n).state.memory := by
  induction n with
  | zero => exact ⟨by simp [run, Vouched], by simp [run]⟩
  | succ n ih => exact ((ih fun turn h => known turn (mem_cons_of_mem _ h)).happenAll (known _ mem_cons_self)).act

theorem sent_is_backed {cfg : Setup} (checked : cfg.checksUse) {w} {s : State} {c op use text} (sensitive : cfg.sensitive use)
    (sent : (use, text) ∈ (s.act cfg w c op).sent) : ∃ b, b.text = text ∧ s.memory.Backs cfg use b := by
  unfold State.act at sent
  split at sent
  · cases sent
  cases op with
  | call tool arguments =>
    simp only [State.call, State.petition, Petition.sent] at sent
    split at sent
    · dsimp only at sent
      split at sent
      · cases sent
      obtain ⟨want, wanted, h⟩ := mem_filterMap.mp sent
      obtain ⟨b, pass, h⟩ := Option.map_eq_some_iff.mp h
      cases h
      have gated : want.gated := by obtain ⟨_, _, rfl⟩ := mem_map.mp wanted; exact sensitive
      exact ⟨b, rfl, Petition.pass_backs checked (if_pos gated ▸ pass)⟩
    · cases sent
  | write | propose | recall | confirm =>
    simp only [State.compose, State.recall, State.confirmHandle, State.petition] at sent
    repeat' split at sent
    all_goals cases sent
  | _ => cases sent

/-- **Theorem 1.** -/
theorem action_integrity (cfg : Setup) (checked : cfg.checksUse) : ActionIntegrity cfg := by
  intro planner world n tool parameter text sensitive sent
  cases n with
  | zero => cases sent
  | succ n =>
    let facts (fact : Fact) := ∃ turn ∈ (run cfg planner world (n + 1)).transcript, fact ∈ turn.1
    have explained := (@run_explained cfg planner world facts n fun turn h _ mem => ⟨turn, mem_cons_of_mem _ h, mem⟩).happenAll
      fun _ mem => ⟨_, mem_cons_self, mem⟩
    obtain ⟨b, rfl, ⟨stored, grants⟩ | ⟨c, known, _, vouches⟩⟩ := sent_is_backed checked sensitive sent
    · obtain ⟨fact, ⟨turn, h, mem⟩, vouches⟩ :=
        explained.blocks b stored (.tool tool parameter) (by simp only [Block.grants, Bool.and_eq_true, decide_eq_true_eq] at grants; exact grants.2) Use.noConfusion
      exact ⟨turn, h, fact, mem, vouches⟩
    · obtain ⟨turn, h, mem⟩ := explained.claims c known
      exact ⟨turn, h, _, mem, vouches⟩

end Witan
