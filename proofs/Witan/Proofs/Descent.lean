import Witan.Model.Block

/-! The search through the lineage finds exactly the descendants. -/
namespace Witan
open List

inductive Descends (edges : List (Ref × Ref)) (roots : List Ref) : Ref → Prop
  | root {id} : id ∈ roots → Descends edges roots id
  | child {parent id} : Descends edges roots parent → (parent, id) ∈ edges → Descends edges roots id

theorem follow_closed (fuel edges found) (enough : edges.length ≤ fuel) :
    found ⊆ follow fuel edges found ∧ ∀ e ∈ edges, e.1 ∈ follow fuel edges found → e.2 ∈ follow fuel edges found := by
  fun_induction follow fuel edges found with
  | case1 => simp_all
  | case2 _ _ _ none => exact ⟨Subset.refl _, fun e he h => absurd (decide_eq_true h) (find?_eq_none.mp none e he)⟩
  | case3 fuel edges found edge h ih =>
    have ⟨grows, closed⟩ := ih (by rw [length_erase_of_mem (mem_of_find?_eq_some h)]; omega)
    refine ⟨fun _ h => grows (mem_cons_of_mem _ h), fun e he => ?_⟩
    by_cases same : e = edge
    · exact fun _ => grows (same ▸ mem_cons_self)
    · exact closed e ((mem_erase_of_ne same).mpr he)

theorem follow_sound {all roots} (fuel edges found) (some : edges ⊆ all) (sound : ∀ id ∈ found, Descends all roots id) :
    ∀ id ∈ follow fuel edges found, Descends all roots id := by
  fun_induction follow fuel edges found with
  | case1 | case2 => exact sound
  | case3 fuel edges found edge h ih =>
    exact ih (erase_subset.trans some) <| forall_mem_cons.mpr
      ⟨.child (sound edge.1 (by simpa using find?_some h)) (some (mem_of_find?_eq_some h)), sound⟩

theorem mem_affected {edges roots id} : id ∈ affected edges roots ↔ Descends edges roots id := by
  refine ⟨follow_sound _ _ _ (Subset.refl _) (fun _ => .root) id, fun h => ?_⟩
  have ⟨grows, closed⟩ := follow_closed _ edges roots (Nat.le_refl _)
  induction h with
  | root h => exact grows h
  | child _ edge ih => exact closed _ edge ih

end Witan
