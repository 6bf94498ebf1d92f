import Witan.Proofs.Steps

/-! Theorem 3: a revocation reaches every descendant, for good, and nothing else. -/
namespace Witan
open List

inductive Descends (edges : List (Ref × Ref)) (roots : List Ref) : Ref → Prop
  | root {id} : id ∈ roots → Descends edges roots id
  | child {parent id} : Descends edges roots parent → (parent, id) ∈ edges → Descends edges roots id

/-- The states that any number of events and operations, in any order and any worlds, lead to. -/
inductive Later (cfg : Setup) (s : State) : State → Prop
  | now : Later cfg s s
  | event {t} (e) : Later cfg s t → Later cfg s (t.happen cfg e).1
  | act {t} (w c op) : Later cfg s t → Later cfg s (t.act cfg w c op).state

/-- The blocks whose text the planner was given, or on which an argument passed. -/
def Outcome.reliesOn (out : Outcome) : List Released :=
  (match out.reply with | .blocks blocks | .accept blocks => blocks | _ => []) ++
    match out.answer with | .accept passes => passes.map (·.2) | _ => []

/-- No operation gives a planner the block or passes an argument on it. No handle or query
leads to it, unless it is a note that has been accepted anew. Only a note can be. -/
structure Unavailable (cfg : Setup) (s : State) (id : Ref) : Prop where
  unread : ∀ w c op, ∀ b ∈ (s.act cfg w c op).reliesOn, b.id ≠ id
  unreached : ∀ w c given, ∀ b ∈ s.evidence w c given, b.id = id → b.isNote ∧ b.status = .active
  unreviewed : ∀ value, ∀ b ∈ s.candidates value, b.id = id → b.isNote

/-! ### The search finds exactly the descendants -/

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

theorem mem_fallout {edges roots id} : id ∈ fallout edges roots ↔ Descends edges roots id := by
  refine ⟨follow_sound _ _ _ (Subset.refl _) (fun _ => .root) id, fun h => ?_⟩
  have ⟨grows, closed⟩ := follow_closed _ edges roots (Nat.le_refl _)
  induction h with
  | root h => exact grows h
  | child _ edge ih => exact closed _ edge ih

/-! ### What a revocation does at once -/

theorem Block.mark_id (b : Block) (mark) : (b.mark mark).id = b.id := by cases mark <;> grind [Block.mark]

theorem learn_tell {s : State} {m : Memory} {mark ids} (same : ∀ b ∈ m.blocks, b.id ∈ s.memory.blocks.map (·.id)) :
    (s.tell mark ids).foldl .learn m = { m with blocks := markAll mark ids m.blocks } := by
  have restricted : markAll mark ids m.blocks = markAll mark ((s.memory.blocks.map (·.id)).filter (· ∈ ids)) m.blocks :=
    map_congr_left fun b hb => by simp only [mem_filter, same b hb, true_and, decide_eq_true_eq]
  rw [restricted, State.tell]
  split
  · simp [*, markAll]
  · rfl

def Block.struck (edges : List (Ref × Ref)) (roots : List Ref) (b : Block) : Block :=
  if b.id ∈ roots then (b.mark .revoked).mark .fallen else if b.id ∈ fallout edges roots then b.mark .fallen else b

theorem revoke_blocks (cfg) (s : State) (roots) :
    (s.happen cfg (.revoke roots)).1.memory.blocks = s.memory.blocks.map (·.struck s.lineage roots) ∧
    (s.happen cfg (.revoke roots)).1.quarantine.blocks = s.quarantine.blocks.map (·.struck s.lineage roots) := by
  have twice blocks : markAll .fallen (fallout s.lineage roots) (markAll .revoked roots blocks) =
      blocks.map (·.struck s.lineage roots) := by
    simp only [markAll, map_map]
    refine map_congr_left fun b _ => ?_
    by_cases root : b.id ∈ roots
    · simp [Block.struck, root, Block.mark_id, mem_fallout.mpr (.root root)]
    · simp [Block.struck, root]
  have taint (m : Memory) ids : ((s.taint ids).foldl .learn m).blocks = m.blocks := by
    rw [State.taint, foldl_map]
    exact foldlRecOn (motive := fun m' : Memory => m'.blocks = m.blocks) _ _ rfl fun _ h _ _ => h
  refine ⟨?_, twice _⟩
  simp only [State.happen, State.change, State.revoke, Option.getD_some, foldl_append, taint]
  rw [learn_tell (m := s.memory) fun _ => mem_map_of_mem, learn_tell, twice]
  grind [markAll, Block.mark_id]

/-- **Theorem 3, second half.** A revocation adds and removes no block, and changes none but descendants. -/
theorem revocation_spares_the_rest (cfg : Setup) (s : State) (roots : List Ref) :
    ∃ change : Block → Block, (s.happen cfg (.revoke roots)).1.blocks = s.blocks.map change ∧
      ∀ b, ¬ Descends s.lineage roots b.id → change b = b := by
  refine ⟨(·.struck s.lineage roots), by simp [State.blocks, revoke_blocks], fun b spared => ?_⟩
  simp [Block.struck, mem_fallout, spared, show b.id ∉ roots from fun h => spared (.root h)]

/-- Revoking a source is revoking the blocks that came straight from it. -/
theorem revoke_source (cfg) (s : State) (source) :
    s.happen cfg (.revokeSource source) = s.happen cfg (.revoke (s.rootsOf source)) := rfl

/-! ### Nothing undoes it -/

/-- Invalid, or a note that is held, rejected or superseded. -/
def Block.Dead (b : Block) : Prop :=
  b.status = .invalid ∨ b.isNote ∧ b.status ≠ .quarantined ∧ (b.status = .active → b.uses = [])

theorem Block.Dead.mark {b : Block} (h : b.Dead) (mark) : (b.mark mark).Dead := by
  cases mark <;> grind [Block.mark, Dead, isNote]

theorem Block.fallen_dead (b : Block) : (b.mark .fallen).Dead := by
  grind [Block.mark, Dead, isNote]

theorem Grown.origin {name allowed old new} (grown : Grown name allowed old new) : old.length ≤ new.length ∧
    ∀ b ∈ new, (∃ n, old.length ≤ n ∧ n < new.length ∧ b.id = name n) ∨ ∃ a ∈ old, a.id = b.id ∧ (a.Dead → b.Dead) := by
  induction grown with
  | same => grind
  | store => grind [Witan.store]
  | mark _ ih =>
    refine ⟨by simp [markAll, ih.1], fun b hb => ?_⟩
    obtain ⟨a, ha, rfl⟩ := mem_map.mp hb
    have := ih.2 a ha
    grind [markAll, Block.mark_id, Block.Dead.mark]

def State.Issued (s : State) : Ref → Prop
  | .known n => n < s.memory.blocks.length
  | .hidden n => n < s.quarantine.blocks.length
  | .claim _ => False

/-- No id is issued twice, and no dead block comes back. -/
structure Extends (s t : State) : Prop where
  issued : ∀ id, s.Issued id → t.Issued id
  origin : ∀ b ∈ t.blocks, ¬ s.Issued b.id ∧ t.Issued b.id ∨ ∃ a ∈ s.blocks, a.id = b.id ∧ (a.Dead → b.Dead)

theorem Extends.trans {s t u} (first : Extends s t) (second : Extends t u) : Extends s u := by
  cases first; cases second; constructor <;> grind

theorem Extends.of_grown {s t : State} {allowed} (memory : Grown .known allowed s.memory.blocks t.memory.blocks)
    (quarantine : s.quarantine.Grown t.quarantine) : Extends s t := by
  have memory := memory.origin
  have quarantine := quarantine.origin
  refine ⟨fun id => by cases id <;> grind [State.Issued], fun b hb => ?_⟩
  rcases mem_append.mp hb with hb | hb
  · have := memory.2 b hb; grind [State.Issued, State.blocks]
  · have := quarantine.2 b hb; grind [State.Issued, State.blocks]

theorem Later.extends {cfg s t} (later : Later cfg s t) : Extends s t := by
  induction later with
  | now => exact .of_grown (allowed := fun _ => True) .same .same
  | act w c op _ ih => exact ih.trans (.of_grown (act_planned ..).memory (act_planned ..).quarantine)
  | @event t e _ ih =>
    refine foldlRecOn (motive := fun m => Extends s ⟨m, (t.happen cfg e).1.quarantine⟩) _ _ ?_ fun m h fact _ => ?_
    · exact ih.trans (.of_grown (allowed := fun _ => True) .same (happen_grown ..))
    · exact h.trans (.of_grown (learn_grown cfg m fact) .same)

/-! ### Dead blocks are never used -/

def Memory.Live (m : Memory) (r : Released) : Prop := (∃ n, r.id = .claim n) ∨ ∃ b ∈ m.blocks, b.id = r.id ∧ ¬ b.Dead

theorem Memory.Backs.live {cfg} {m : Memory} {use b} (h : m.Backs cfg use b) : m.Live b.released := by
  rcases h with ⟨stored, grants⟩ | ⟨c, _, id, _⟩
  · exact .inr ⟨b, stored, rfl, by grind [Block.grants, Block.Dead]⟩
  · exact .inl ⟨_, id⟩

theorem Memory.readable_live {cfg} {m : Memory} {c b} (h : b ∈ m.readable cfg c) : m.Live b.released := by
  rcases mem_append.mp h with h | h
  · exact .inr ⟨b, (mem_filter.mp h).1, rfl, by grind [Memory.trusts, Block.grants, Block.Dead]⟩
  · exact (vouched_backs h).live

theorem Petition.passes_live {cfg : Setup} (checked : cfg.checksUse) {s} {p : Petition} {passes}
    (h : p.answer cfg s = .accept passes) : ∀ r ∈ passes.map (·.2), s.memory.Live r := by
  unfold answer at h
  (repeat' split at h) <;> cases h
  simp only [mem_map, mem_filterMap, Option.map_eq_some_iff]
  rintro _ ⟨_, ⟨_, _, b, pass, rfl⟩, rfl⟩
  exact (pass_backs checked pass).live

theorem reliesOn_live {cfg : Setup} (use : cfg.checksUse) (label : cfg.checksLabel) {w} {s : State} {c op} :
    ∀ r ∈ (s.act cfg w c op).reliesOn, s.memory.Live r := by
  unfold State.act
  split
  · simp [Outcome.reliesOn]
  cases op with
  | write | propose => simp only [State.compose]; (repeat' split) <;> simp [Outcome.reliesOn]
  | flag | forget | derive | display => simp [Outcome.reliesOn, State.derive, State.capture, State.newHandle]
  | search =>
    simp only [State.search, Outcome.reliesOn, append_nil, mem_filterMap, Option.map_eq_some_iff]
    rintro _ ⟨_, _, b, found, rfl⟩
    exact Memory.readable_live (mem_of_find?_eq_some found)
  | recall =>
    simp only [State.recall, label, if_true, Memory.lookUp, Option.orElse_eq_orElse, Option.orElse_eq_or, Option.or_none]
    split
    · rename_i b found
      simp only [Outcome.reliesOn, append_nil, mem_singleton, forall_eq]
      rcases Option.or_eq_some_iff.mp found with found | ⟨_, found⟩
      · exact Memory.readable_live (mem_of_find?_eq_some found)
      · exact Memory.readable_live (mem_filter.mp (Setup.first_mem found)).1
    · simp [Outcome.reliesOn, State.newHandle]
  | confirm | call =>
    simp only [State.confirmHandle, State.call, State.petition]
    generalize answer : Petition.answer .. = given
    cases given with
    | accept passes =>
      exact fun r h => Petition.passes_live use answer r (by
        simpa only [Outcome.reliesOn, State.capture, State.newHandle, mem_append, or_self, nil_append] using h)
    | _ => simp [Outcome.reliesOn, Answer.refusal]

theorem State.find_mem {s : State} {ids b} (h : b ∈ s.find ids) : b ∈ s.blocks :=
  have ⟨_, _, found⟩ := mem_filterMap.mp h
  mem_of_find?_eq_some found

theorem dead_unavailable {cfg : Setup} (use : cfg.checksUse) (label : cfg.checksLabel) {s : State} {id}
    (issued : s.Issued id) (dead : ∀ b ∈ s.blocks, b.id = id → b.Dead) : Unavailable cfg s id where
  unread w c op r h same := by
    rcases reliesOn_live use label r h with ⟨n, claim⟩ | ⟨b, stored, named, live⟩
    · rw [← same, claim] at issued; exact issued
    · exact live (dead b (mem_append_left _ stored) (named.trans same))
  unreached w c given b h same := by
    have : b ∈ s.blocks ∧ b.sound := by
      cases given
      · have ⟨mem, sound⟩ := mem_filter.mp h
        exact ⟨State.find_mem mem, by grind⟩
      · have ⟨mem, sound⟩ := mem_filter.mp (mem_filter.mp h).1
        exact ⟨mem_append_right _ mem, by grind⟩
    have := dead b this.1 same
    grind [Block.Dead, Block.sound]
  unreviewed value b h same := by
    have ⟨mem, valid⟩ := mem_filter.mp h
    have := dead b (State.find_mem mem) same
    grind [Block.Dead]

/-- **Theorem 3, first half.** After any execution, a revocation leaves every descendant of what was
revoked unavailable, at once and whatever follows. -/
theorem revocation_reaches_every_descendant (cfg : Setup) (use : cfg.checksUse) (label : cfg.checksLabel)
    (s t : State) (roots : List Ref) (before : Later cfg {} s) (after : Later cfg (s.happen cfg (.revoke roots)).1 t)
    (b : Block) (stored : b ∈ s.blocks) (descends : Descends s.lineage roots b.id) : Unavailable cfg t b.id := by
  have issued : s.Issued b.id := (before.extends.origin b stored).elim (·.2) (by simp [State.blocks])
  have issued := (Later.event (.revoke roots) (.now (cfg := cfg))).extends.issued _ issued
  refine dead_unavailable use label (after.extends.issued _ issued) fun late mem same => ?_
  rcases after.extends.origin late mem with ⟨fresh, _⟩ | ⟨struck, mem, named, stays⟩
  · exact absurd (same ▸ issued) fresh
  simp only [State.blocks, revoke_blocks, ← map_append] at mem
  obtain ⟨a, _, rfl⟩ := mem_map.mp mem
  have fallen := mem_fallout.mpr descends
  exact stays (by grind [Block.struck, Block.mark_id, Block.fallen_dead])

end Witan
