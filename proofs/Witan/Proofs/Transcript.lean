import Witan.Proofs.Steps

/-! Theorems 1 and 2 are stated over the transcript, so they would say little if anything at all could get into it. -/
namespace Witan
open List

/-- The act itself gives this text for this use. A reviewer's must be among the candidates of a waiting request. -/
def Event.Vouches (cfg : Setup) (s : State) (text : Text) (use : Use) : Event → Prop
  | .remember t uses _ => t = text ∧ use ∈ Use.read :: uses
  | .accept n picks => ∃ r, s.waiting n = some r ∧ ∃ picked, s.picked cfg r picks = some picked ∧
      ∃ p ∈ picked, p.2.text = text ∧ use ∈ r.key.kind.uses p.1.use
  | .confirm id u => ∃ b ∈ s.candidates { use := u, candidates := [id] }, b.text = text ∧ use ∈ Kind.confirm.uses u
  | .claim c => (Fact.claimed c).Vouches cfg text use
  | _ => False

section
variable {cfg : Setup} {s : State} {fact : Fact} {text : Text} {use : Use} (vouches : fact.Vouches cfg text use)
include vouches

theorem not_mem_tell {mark ids} : fact ∉ s.tell mark ids := by
  simp only [State.tell]
  split
  · exact not_mem_nil
  · intro h; cases mem_singleton.mp h; exact vouches

theorem not_mem_taint {ids} : fact ∉ s.taint ids := fun h => by
  obtain ⟨_, _, rfl⟩ := mem_map.mp h; exact vouches

theorem not_mem_settleNotes {r mark blocks} : fact ∉ s.settleNotes r mark blocks := by
  unfold State.settleNotes
  split
  · exact not_mem_nil
  · exact not_mem_tell vouches

theorem not_mem_revoke {roots q} : fact ∉ (s.revoke roots q).1 := by
  simp only [State.revoke, mem_append, not_mem_tell vouches, not_mem_taint vouches, or_self, not_false_eq_true]

theorem of_mem_grant {r picked q} (h : fact ∈ (s.grant cfg r picked q).1) :
    ∃ p ∈ picked, p.2.text = text ∧ use ∈ r.key.kind.uses p.1.use := by
  obtain ⟨p, mem, rfl⟩ := mem_map.mp ((mem_append.mp h).resolve_left (not_mem_settleNotes vouches))
  exact ⟨p, mem, vouches⟩

omit vouches in
theorem picked_one {key v context picks picked} (h : s.picked cfg { key, values := [v], context } picks = some picked) :
    ∃ b ∈ s.candidates v, picked = [(v, b)] := by
  simp only [State.picked, mapM_cons, mapM_nil, Option.bind_eq_bind, Option.bind_eq_some_iff] at h
  obtain ⟨_, one, _, ⟨⟩, ⟨⟩⟩ := h
  split at one
  · rename_i b only
    obtain ⟨_, ⟨⟩⟩ := Option.ite_none_right_eq_some.mp one
    exact ⟨b, (mem_filter.mp (only ▸ mem_cons_self)).1, rfl⟩
  · cases one

/-- A fact that satisfies theorem 1 comes only from such an act: never from an import, a reject, a revocation or an expiry. -/
theorem only_a_decision_vouches {e : Event} (mem : fact ∈ (s.happen cfg e).2) : e.Vouches cfg s text use := by
  cases h : s.change cfg e with
  | none => simp only [State.happen, h] at mem; cases mem
  | some change =>
  simp only [State.happen, h, Option.getD_some] at mem
  cases e with
  | remember => cases h; cases mem_singleton.mp mem; exact vouches
  | «import» => cases h; cases mem
  | revoke | revokeSource => cases h; exact not_mem_revoke vouches mem
  | expire => cases h; exact not_mem_tell vouches mem
  | reject =>
    obtain ⟨_, _, rfl⟩ := Option.map_eq_some_iff.mp h
    obtain ⟨_, _, mem⟩ := mem_flatMap.mp ((mem_append.mp mem).resolve_left (not_mem_settleNotes vouches))
    obtain ⟨_, _, rfl⟩ := mem_map.mp mem
    exact vouches
  | accept =>
    simp only [State.change, State.accept, Option.bind_eq_bind, Option.bind_eq_some_iff] at h
    obtain ⟨r, waiting, picked, picks, h⟩ := h
    split at h <;> cases h
    · cases mem
    · exact absurd mem (not_mem_revoke vouches)
    · exact ⟨r, waiting, picked, picks, of_mem_grant vouches mem⟩
  | confirm =>
    simp only [State.change, State.confirm, Option.bind_eq_bind, Option.bind_eq_some_iff] at h
    obtain ⟨_, _, _, picks, h⟩ := h
    obtain ⟨b, candidate, rfl⟩ := picked_one picks
    split at h <;> cases h
    obtain ⟨_, one, granted⟩ := of_mem_grant vouches mem
    cases mem_singleton.mp one
    exact ⟨b, candidate, granted⟩
  | claim c =>
    cases h
    simp only [State.claim, State.evict, apply_ite Prod.fst, apply_ite (fact ∈ ·), mem_append, mem_singleton,
      not_mem_nil, not_mem_tell vouches, not_mem_taint vouches, or_false, ite_self] at mem
    split at mem
    · cases mem; exact vouches
    · split at mem <;> cases mem; exact vouches.elim

end

/-- An accept puts no text into the transcript, or a reply, but one that memory already holds for that use. -/
theorem an_accept_gives_only_trusted_text {cfg : Setup} (checked : cfg.checksUse) {s : State} {p : Petition} {passes use given}
    (h : p.answer cfg s = .accept passes) (mem : (use, given) ∈ passes) : ∃ b, b.released = given ∧ s.memory.Backs cfg use b := by
  unfold Petition.answer at h
  (repeat' split at h) <;> cases h
  obtain ⟨_, _, passed⟩ := mem_filterMap.mp mem
  obtain ⟨b, pass, ⟨⟩⟩ := Option.map_eq_some_iff.mp passed
  exact ⟨b, rfl, Petition.pass_backs checked pass⟩

end Witan
