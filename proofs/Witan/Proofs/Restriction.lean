import Witan.Proofs.Descent
import Witan.Proofs.Scoped

/-! Leaving out some subjects' rows commutes with every change and every take-back. The rows of no subject always stay. -/
namespace Witan
open List

variable {keep : Nat → Bool}

theorem kept_of_sees (wide : keep 0) {x y} (kept : keep x) (h : sees x y) : keep y := by grind [sees]

theorem filter_comm {α} (p q : α → Bool) (l : List α) : (l.filter p).filter q = (l.filter q).filter p := by
  simp only [filter_filter, Bool.and_comm]

theorem filter_narrower {α} {p q : α → Bool} {l : List α} (h : ∀ a, q a → p a) : (l.filter p).filter q = l.filter q := by
  rw [filter_filter]; exact filter_congr fun a _ => Bool.and_eq_left_iff_imp.mpr (h a)

theorem filter_map_same {α} {p : α → Bool} {f : α → α} {l : List α} (h : ∀ a, p (f a) = p a) : (l.map f).filter p = (l.filter p).map f := by
  rw [filter_map]; congr 2; exact funext h

theorem filter_map_untouched {α} {p : α → Bool} {f : α → α} {l : List α} (h : ∀ a, p (f a) = p a) (same : ∀ a ∈ l, p a → f a = a) :
    (l.map f).filter p = l.filter p := by
  rw [filter_map_same h]; exact (map_congr_left (g := id) (by grind)).trans (map_id _)

/-! ### Changes -/

theorem store_only {name} (named : ∀ x n, (name x n : Ref).subject = x) (blocks b) :
    (store name blocks b).filter (keep ·.id.subject) =
      if keep b.place.subject then store name (blocks.filter (keep ·.id.subject)) b else blocks.filter (keep ·.id.subject) := by
  split
  · have : count (blocks.filter (keep ·.id.subject)) b.place.subject = count blocks b.place.subject := by
      simp only [count, countP_filter]; exact countP_congr (by grind)
    simp [store, *]
  · simp [store, *]

theorem markAll_only (mark id blocks) : (markAll mark [id] blocks).filter (keep ·.id.subject) =
    if keep id.subject then markAll mark [id] (blocks.filter (keep ·.id.subject)) else blocks.filter (keep ·.id.subject) := by
  split
  · exact filter_map_same (by grind [Block.mark_id])
  · exact filter_map_untouched (by grind [Block.mark_id]) (by grind)

section
variable {α : Type} [DecidableEq α] (wide : keep 0) (rows : List (Refusal α))
include wide

theorem refuse_only (no) : (refuse rows no).filter (keep ·.place.subject) =
    if keep no.place.subject then refuse (rows.filter (keep ·.place.subject)) no else rows.filter (keep ·.place.subject) := by
  split <;> simp only [refuse, filter_append, filter_cons, filter_nil, ↓reduceIte, Bool.false_eq_true, append_nil, ‹_›]
  · rw [filter_comm]
  · exact filter_narrower (by grind [Place.covers])

theorem standing_only {whats place use} (kept : keep place.subject) :
    standing (rows.filter (keep ·.place.subject)) whats place use = standing rows whats place use := by
  have : (rows.filter (keep ·.place.subject)).filter (·.place.covers place) = rows.filter (·.place.covers place) :=
    filter_narrower (by grind [Place.covers])
  simp only [standing, this]

theorem lift_only (what place uses) : (lift rows what place uses).filter (keep ·.place.subject) =
    if keep place.subject then lift (rows.filter (keep ·.place.subject)) what place uses else rows.filter (keep ·.place.subject) := by
  split <;> simp only [lift, filter_append]
  · rw [filter_comm (keep ·.place.subject) _ rows]
    simp only [standing_only wide _ ‹_›]
    exact congrArg _ (filter_eq_self.mpr (forall_mem_map.mpr fun _ _ => ‹_›))
  · rw [filter_narrower (by grind), append_right_eq_self]
    exact filter_eq_nil_iff.mpr (forall_mem_map.mpr fun _ _ => ‹_›)

end

theorem Memory.learn_only (wide : keep 0) (m : Memory) (fact : Fact) :
    (m.learn fact).only keep = if keep fact.subject then (m.only keep).learn fact else m.only keep := by
  cases kept : keep fact.subject <;> cases fact <;> simp only [Fact.subject] at kept <;>
    simp_all [learn, only, Fact.block?, store_only (name := .known) fun _ _ => rfl, markAll_only, refuse_only, lift_only]
  · exact filter_congr fun row _ => Bool.and_eq_left_iff_imp.mpr (by grind)
  · exact filter_congr fun _ _ => Bool.and_comm ..

theorem Quarantine.file_only (wide : keep 0) {q : Quarantine} (h : q.Scoped) (filing : Filing) :
    (q.file filing).only keep = if keep filing.subject then (q.only keep).file filing else q.only keep := by
  cases kept : keep filing.subject <;> cases filing <;> simp only [Filing.subject] at kept <;>
    simp only [file, only, store_only (name := .hidden) fun _ _ => rfl, markAll_only, refuse_only wide, lift_only wide,
      filter_cons, kept, ↓reduceIte, Bool.false_eq_true, mk.injEq, true_and, and_true]
  case true.advanced | true.cancelled => exact filter_map_same fun _ => by split <;> rfl
  case false.advanced => exact filter_map_untouched (fun _ => by split <;> rfl) (by grind [Request.subject])
  case false.cancelled id =>
    refine filter_map_untouched (fun _ => by split <;> rfl) fun r mem here => if_neg fun shown => ?_
    simp [kept_of_sees wide here (h.requests r mem id shown.1)] at kept
  case false.asked => simpa [Request.subject] using kept
  case true.asked r =>
    have : (q.requests.filter (keep ·.subject)).countP (·.subject == r.subject) = q.requests.countP (·.subject == r.subject) := by
      simp only [countP_filter]; exact countP_congr (by grind)
    rw [this]; simpa [Request.subject] using kept

def Change.only (c : Change) (keep : Nat → Bool) : Change := ⟨c.facts.filter (keep ·.subject), c.filings.filter (keep ·.subject)⟩

theorem State.apply_only (wide : keep 0) {s : State} (h : s.Scoped) {change : Change} (new : change.Scoped) :
    (s.apply change).only keep = (s.only keep).apply (change.only keep) := by
  obtain ⟨m, q⟩ := s
  obtain ⟨facts, filings⟩ := change
  replace h := h.quarantine
  replace new := new.2
  simp only [apply, only, Change.only, mk.injEq, foldl_filter] at h new ⊢
  constructor
  · induction facts generalizing m with
    | nil => rfl
    | cons fact rest ih => rw [foldl_cons, ih, Memory.learn_only wide]; rfl
  · induction filings generalizing q with
    | nil => rfl
    | cons filing rest ih =>
      have ⟨first, others⟩ := forall_mem_cons.mp new
      rw [foldl_cons, ih _ (h.file first) others, Quarantine.file_only wide h]; rfl

/-! ### Take-backs -/

theorem affected_only (wide : keep 0) {edges edges' roots roots' id} (inward : ∀ edge ∈ edges, sees edge.2.subject edge.1.subject)
    (fewer : ∀ edge, edge ∈ edges' ↔ edge ∈ edges ∧ keep edge.2.subject)
    (same : ∀ id : Ref, keep id.subject → (id ∈ roots' ↔ id ∈ roots)) (kept : keep id.subject) :
    id ∈ affected edges' roots' ↔ id ∈ affected edges roots := by
  simp only [mem_affected]
  constructor <;> intro h <;> induction h with
  | root h => first | exact .root ((same _ kept).mp h) | exact .root ((same _ kept).mpr h)
  | @child parent id _ edge ih =>
    have both : (parent, id) ∈ edges ∧ (parent, id) ∈ edges' := by grind
    exact .child (ih (kept_of_sees wide kept (inward _ both.1))) (by grind)

namespace State

theorem derivations_only (s : State) (edge) : edge ∈ (s.only keep).derivations ↔ edge ∈ s.derivations ∧ keep edge.2.subject := by
  simp only [derivations, only_blocks, mem_append, mem_flatMap, mem_filter, mem_map]
  simp only [only, Quarantine.only, mem_filter]
  grind

theorem lineage_only (s : State) (edge) : edge ∈ (s.only keep).lineage ↔ edge ∈ s.lineage ∧ keep edge.2.subject := by
  simp only [lineage, derivations_only, only_blocks, mem_append, mem_flatMap, mem_filter, mem_map]
  grind

theorem roots_only (s : State) (t) (id : Ref) (kept : keep id.subject) : id ∈ (s.only keep).roots t ↔ id ∈ s.roots t := by
  have same b : t.startsFrom (s.only keep).memory b = t.startsFrom s.memory b := by cases t <;> rfl
  simp only [roots, only_blocks, mem_map, mem_filter, same]
  grind

/-- The two do the same to every row that is kept. -/
structure Agree (keep : Nat → Bool) (e' e : Extent) : Prop where
  revoked : ∀ b, keep b.id.subject → e'.revoked b = e.revoked b
  fallen : ∀ b, keep b.id.subject → e'.fallen b = e.fallen b
  expired : ∀ b, keep b.id.subject → e'.expired b = e.expired b
  refused : ∀ b, keep b.id.subject → e'.refused b = e.refused b
  taints : ∀ id, keep id.subject → e'.taints id = e.taints id

variable (wide : keep 0) {s : State} (h : s.Scoped)
include wide h

theorem cascade_only {roots roots'} (same : ∀ id : Ref, keep id.subject → (id ∈ roots' ↔ id ∈ roots)) :
    Agree keep ((s.only keep).cascade roots') (s.cascade roots) := by
  have := @affected_only keep wide _ _ _ _ (inward := h.lineage) (fewer := s.lineage_only) (same := same)
  constructor <;> simp +contextual [cascade, this, same]

omit wide h in
@[local congr] theorem any_congr_mem {α} {l l' : List α} {p q : α → Bool} (same : l = l') (h : ∀ a, a ∈ l' → p a = q a) : l.any p = l'.any q := by
  rw [Bool.eq_iff_iff]; simp only [any_eq_true]; grind

theorem stillVouched_only {source scope root} (kept : keep root.id.subject) :
    (s.only keep).stillVouched source scope root = s.stillVouched source scope root := by
  have agree := cascade_only wide h (s.roots_only (.source source scope))
  have sourced := @affected_only keep wide _ _ _ _ (inward := h.derivations) (fewer := s.derivations_only) (same := s.roots_only (.source source none))
  have visible (b : Block) (h : sees root.id.subject b.id.subject && b.text == root.text) : keep b.id.subject :=
    kept_of_sees wide kept (Bool.and_eq_true_iff.mp h).1
  simp only [stillVouched, only_blocks, filter_narrower visible]
  generalize named : s.blocks.filter _ = copies
  have here b (mem : b ∈ copies) : keep b.id.subject := by subst named; exact visible b (mem_filter.mp mem).2
  simp +contextual only [any_filter, agree.taints, agree.revoked, sourced, here]
  rfl

theorem extent_only (t) : Agree keep ((s.only keep).extent t) (s.extent t) := by
  have roots := s.roots_only (keep := keep) t
  have agree := cascade_only wide h roots
  cases t with
  | text => exact { agree with refused := by simp +contextual [extent, roots] }
  | source => exact { agree with refused := by simp +contextual [extent, roots, stillVouched_only wide h] }
  | rejected => exact agree
  | evicted c =>
    have agree := cascade_only wide h (roots := .claim c.id :: s.roots (.evicted c))
      (roots' := .claim c.id :: (s.only keep).roots (.evicted c)) fun id kept => by rw [mem_cons, mem_cons, roots id kept]
    exact { agree with revoked := fun _ _ => rfl }
  | expired =>
    have := @affected_only keep wide _ _ _ _ (inward := h.derivations) (fewer := s.derivations_only) (same := roots)
    constructor <;> simp +contextual [extent, this]
  | forgotten => constructor <;> exact fun _ _ => rfl

omit wide h in
/-- Each row that is hit gives some changes, which are under its own subject. -/
theorem rows_only {α β} {l : List α} {f : α → List β} {p hit hit' : α → Bool} {q : β → Bool}
    (own : ∀ a ∈ l, ∀ b ∈ f a, q b = p a) (same : ∀ a ∈ l, p a → hit' a = hit a) :
    ((l.filter hit).flatMap f).filter q = ((l.filter p).filter hit').flatMap f := by
  induction l with
  | nil => rfl
  | cons a rest ih =>
    have ih := ih (forall_mem_cons.mp own).2 (forall_mem_cons.mp same).2
    have own := own a mem_cons_self
    have same := same a mem_cons_self
    have : (f a).filter q = if p a then f a else [] := by split <;> simp_all [filter_eq_self, filter_eq_nil_iff]
    cases here : p a <;> cases struck : hit a <;> simp_all only [filter_cons, ↓reduceIte, Bool.false_eq_true, flatMap_cons, filter_append, nil_append]

omit wide in
theorem strike_only {mark hit hit'} (same : ∀ b : Block, keep b.id.subject → hit' b = hit b) :
    (s.strike mark hit).only keep = (s.only keep).strike mark hit' := by
  simp only [strike, Change.only, filter_append, map_eq_flatMap, only_blocks]
  congr 1
  · exact rows_only (by simp [Fact.subject]) fun b _ => same b
  congr 1
  · exact rows_only (by simp [Filing.subject]) fun b _ => same b
  · refine rows_only (fun b stored _ mem => ?_) fun b _ => same b
    rcases Block.mem_requeue mem with rfl | rfl
    · rfl
    · exact congrArg keep (h.blocks b stored).1.symm

theorem takeBack_only (t) : (s.takeBack t).only keep = (s.only keep).takeBack t := by
  cases t with
  | none => rfl
  | some t =>
    have agree := extent_only wide h t
    have split (a b : Change) : (a.and b).only keep = (a.only keep).and (b.only keep) := by simp only [Change.and, Change.only, filter_append]
    simp only [takeBack, sweep, split, strike_only h agree.revoked, strike_only h agree.fallen, strike_only h agree.expired]
    simp only [Change.only, filter_append, map_eq_flatMap, only_blocks, filter_nil]
    congr 5
    · exact rows_only (by simp [Fact.subject]) fun row mem here => agree.taints _ (kept_of_sees wide here (h.memory.seen row mem))
    · exact rows_only (fun b stored => by simp [Fact.subject, (h.blocks b stored).1]) fun b _ => agree.refused b

end State
end Witan
