import Witan.Model.Quorum

/-! Theorems 4 and 5: what the verdicts on a claim can and cannot do to its status. -/
namespace Witan.Quorum
open List

theorem Kind.rank_injective {a b : Kind} (h : a.rank = b.rank) : a = b := by
  cases a <;> cases b <;> simp_all [rank]

theorem Verdict.ext' {a b : Verdict} (time : a.time = b.time) (voter : a.voter = b.voter)
    (kind : a.kind.rank = b.kind.rank) : a = b := by
  cases a; cases b; simp_all; exact Kind.rank_injective kind

theorem mem_enter {u v : Verdict} {l : List Verdict} : u ∈ enter v l ↔ u = v ∨ u ∈ l := by
  induction l <;> grind [enter]

theorem enter_sorted (v : Verdict) {l : List Verdict} (h : l.Pairwise Verdict.Before) :
    (enter v l).Pairwise Verdict.Before := by
  induction l with
  | nil => simp [enter]
  | cons u rest ih =>
    have total := @Verdict.ext' v u
    have ⟨first, sorted⟩ := pairwise_cons.mp h
    unfold enter
    split
    · refine pairwise_cons.mpr ⟨fun x hx => ?_, h⟩
      have := first x
      grind
    split
    · exact h
    · refine pairwise_cons.mpr ⟨fun x hx => ?_, ih sorted⟩
      rcases mem_enter.mp hx with rfl | hx
      · grind
      · exact first x hx

theorem mem_standings {v : Verdict} {vs : List Verdict} : v ∈ standings vs ↔ v ∈ vs ∧ v.Stands vs := by
  have (l : List Verdict) : v ∈ l.foldr enter [] ↔ v ∈ l := by induction l <;> simp_all [mem_enter]
  rw [standings, this, mem_filter, decide_eq_true_iff]

theorem standings_sorted (vs : List Verdict) : (standings vs).Pairwise Verdict.Before := by
  unfold standings
  induction filter _ vs with
  | nil => simp
  | cons v _ ih => exact enter_sorted v ih

theorem standings_nodup (vs : List Verdict) : (standings vs).Nodup :=
  (standings_sorted vs).imp fun before same => by subst same; omega

/-- **Theorem 4.** Under either rule, a status depends only on the set of verdicts: not on order or repetition. -/
theorem status_depends_only_on_the_set (rule : Rule) (family : Nat → Nat) (vs us : List Verdict)
    (same : ∀ v, v ∈ vs ↔ v ∈ us) : rule.status family vs = rule.status family us := by
  have : standings vs = standings us :=
    Perm.eq_of_pairwise (fun _ _ _ _ _ _ => by omega) (standings_sorted vs) (standings_sorted us) <|
      (perm_ext_iff_of_nodup (standings_nodup vs) (standings_nodup us)).mpr fun v => by
        simp only [mem_standings, Verdict.Stands, same]
  cases rule <;> simp only [Rule.status, this]

theorem one_standing_each (vs : List Verdict) : ((standings vs).map (·.voter)).Nodup := by
  refine pairwise_map.mpr <| (standings_sorted vs).imp_of_mem fun {a b} ha hb before voter => ?_
  have ⟨ha, sa⟩ := mem_standings.mp ha
  have ⟨hb, sb⟩ := mem_standings.mp hb
  have := sa b hb voter.symm
  have := sb a ha voter
  omega

theorem Margin.score_le_accepts (m : Margin) (l : List Verdict) (start : Int) :
    l.foldl m.step start ≤ start + (l.filter (·.kind == .accept)).length := by
  induction l generalizing start with
  | nil => simp
  | cons v rest ih =>
    have := ih (m.step start v)
    cases h : v.kind <;> simp [step, h] at this ⊢ <;> omega

theorem Margin.quorum_le_score {m : Margin} {family l} (h : m.status family l = .confirmed) : m.quorum ≤ m.score l := by
  grind [status]

theorem length_le_of_nodup_subset {l among : List Nat} (nodup : l.Nodup) (sub : ∀ x ∈ l, x ∈ among) :
    l.length ≤ among.length := by
  induction l generalizing among with
  | nil => simp
  | cons x rest ih =>
    have ⟨fresh, nodup⟩ := nodup_cons.mp nodup
    have := @ih (among.erase x) nodup fun y hy => (mem_erase_of_ne (by grind)).mpr (sub y (by simp [hy]))
    grind

/-- **Theorem 5, first half.** Under `margin`, fewer voters than the quorum cannot confirm a claim
alone, whatever they sign, however often, and with whatever dates. -/
theorem few_cannot_confirm (m : Margin) (family : Nat → Nat) (hostile : List Nat) (vs : List Verdict)
    (few : hostile.length < m.quorum) (alone : ∀ v ∈ vs, v.kind = .accept → v.voter ∈ hostile) :
    (Rule.margin m).status family vs ≠ .confirmed := by
  intro confirmed
  have reached := Margin.quorum_le_score confirmed
  have bound := m.score_le_accepts (standings vs) 0
  have accepters := @length_le_of_nodup_subset (((standings vs).filter (·.kind == .accept)).map (·.voter)) hostile
    ((one_standing_each vs).sublist (filter_sublist.map _)) (by grind [mem_standings])
  rw [length_map] at accepters
  unfold Margin.score at reached
  omega

/-- **Theorem 5, second half.** Under `margin`, a dispute that is later than every other verdict leaves
a claim disputed or evicted, however popular it was. Its voter must not have disputed or withdrawn already. -/
theorem later_dispute_suspends (m : Margin) (family : Nat → Nat) (vs : List Verdict) (voter time : Nat)
    (weighs : 0 < m.weight) (later : ∀ v ∈ vs, v.time < time)
    (further : ∀ v ∈ vs, v.voter = voter → v.kind = .accept ∨ v.kind = .reject) :
    (Rule.margin m).status family (⟨time, voter, .dispute⟩ :: vs) ∈ [Status.disputed, .evicted] := by
  have stands : ⟨time, voter, .dispute⟩ ∈ standings (⟨time, voter, .dispute⟩ :: vs) := by
    refine mem_standings.mpr ⟨mem_cons_self, fun u hu same => ?_⟩
    rcases mem_cons.mp hu with rfl | hu
    · simp
    · rcases further u hu same with h | h <;> simp [h, Kind.rank]
  have ⟨before, after, split⟩ := append_of_mem stands
  have last : after = [] := eq_nil_iff_forall_not_mem.mpr fun u hu => by
    have order := (pairwise_cons.mp (pairwise_append.mp (split ▸ standings_sorted _)).2.1).1 u hu
    have : u ∈ standings (⟨time, voter, .dispute⟩ :: vs) := by simp [split, hu]
    have := (mem_standings.mp this).1
    grind
  have low : m.score (before ++ [⟨time, voter, .dispute⟩]) < m.quorum := by
    simp [Margin.score, Margin.step]; omega
  simp only [Rule.status, split, last, Margin.status]
  rw [if_neg (by omega)]
  split <;> simp

end Witan.Quorum
