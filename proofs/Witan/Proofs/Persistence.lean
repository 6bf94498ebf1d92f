import Witan.Proofs.Transcript

/-! Theorem 7: nothing persists unreviewed. Steps are listed with the latest first, so `<:+` gives those up to some point. -/
namespace Witan
open List

/-- Some reply in these steps gave the conversation this text from memory. -/
def Told (cfg : Setup) (steps : List Step) (c : Conversation) (text : Text) : Prop :=
  ∃ w op earlier, .act w c op :: earlier <:+ steps ∧
    ∃ r ∈ ((State.after cfg {} earlier).act cfg w c op).reply.released, r.text = text

/-- The conversation itself gave this text as a note or a lesson. -/
def Wrote (steps : List Step) (c : Conversation) (text : Text) : Prop := ∃ w op, .act w c op ∈ steps ∧ op.Writes text

inductive Trusted (cfg : Setup) : List Step → Text → Prop
  /-- The owner typed it, a reviewer accepted it for reading, or the community released it for reading. -/
  | decided {steps text e earlier} :
    .event e :: earlier <:+ steps → e.Vouches cfg (State.after cfg {} earlier) text .read → Trusted cfg steps text
  /-- A mediated conversation wrote it, when all that it had been told, besides its own words, was trusted and not since revoked. -/
  | composed {steps text w c earlier} :
    .act w c (.write text) :: earlier <:+ steps → c.mediated → c ∉ (State.after cfg {} earlier).memory.tainted →
    (∀ t, Told cfg earlier c t → ¬ Wrote earlier c t → Trusted cfg earlier t) → Trusted cfg steps text

/-- In every execution, any text that a conversation is given from memory, and did not write itself, is trusted. -/
def NothingPersistsUnreviewed (cfg : Setup) : Prop :=
  ∀ (steps : List Step) (c : Conversation) (text : Text), Told cfg steps c text → ¬ Wrote steps c text → Trusted cfg steps text

theorem Learnt.wrote {cfg steps c text status seen} (h : Learnt cfg steps (.wrote c text status seen)) :
    ∃ w op earlier, .act w c op :: earlier <:+ steps ∧ op.Writes text ∧
      (status = .active → op = .write text ∧ c.mediated ∧ c ∉ (State.after cfg {} earlier).memory.tainted) := by
  obtain ⟨step, earlier, within, mem⟩ := h
  cases step with
  | event => exact (event_facts mem).elim
  | act w _ op =>
    obtain ⟨rfl, writes, active⟩ := (State.act_facts mem).resolve_right id
    refine ⟨w, op, earlier, within, writes, fun h => ?_⟩
    have ⟨plain, mediated, clean⟩ := active h
    exact ⟨plain, mediated, fun tainted => clean (mem_filter.mpr ⟨tainted, by simp [sees]⟩)⟩

/-- Besides memory, only a tool's output puts text in a reply. That is for guarded agents alone, none of whose notes is trusted at once. -/
theorem only_a_guarded_agent_reads_output {cfg w} {s : State} {c op text} (h : (s.act cfg w c op).reply = .output text) : c.guarded := by
  unfold State.act State.perform at h
  split at h
  · cases h
  cases op <;> simp only [State.compose, State.recall, State.forget, State.confirmHandle, State.call, State.deliver, State.attempt, Answer.refusal] at h
  all_goals (repeat' split at h) <;> first | cases h; done | simp_all

/-- **Theorem 7.** -/
theorem nothing_persists_unreviewed (cfg : Setup) (use : cfg.checksUse) (label : cfg.checksLabel) : NothingPersistsUnreviewed cfg := by
  intro steps
  induction size : steps.length using Nat.strongRecOn generalizing steps with | _ n ih => ?_
  rintro c _ ⟨w, op, before, within, r, given, rfl⟩ foreign
  have explained := @after_explained cfg steps before ((suffix_cons ..).trans within)
  obtain ⟨b, rfl, backs | ⟨stored, own, _⟩⟩ := State.act_shows use label given
  · rcases explained.backs backs with ⟨fact, learnt, vouches, _⟩ | ⟨_, author, _, learnt⟩
    · have ⟨_, _, within, vouches, _⟩ := learnt.vouches vouches
      exact .decided within vouches
    · obtain ⟨_, _, earlier, within, _, active⟩ := learnt.wrote
      obtain ⟨rfl, mediated, clean⟩ := active rfl
      exact .composed within mediated clean (ih _ (size ▸ within.length_le) earlier rfl author)
  · obtain ⟨fact, a, learnt, made, text, author, _⟩ := explained.blocks b stored
    rw [own] at author
    cases fact <;> cases made <;> cases author
    obtain ⟨w, op, _, within, writes, _⟩ := learnt.wrote
    exact (foreign ⟨w, op, within.subset mem_cons_self, show op.Writes b.text from text ▸ writes⟩).elim

end Witan
