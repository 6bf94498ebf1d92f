import Witan.Proofs.Descent
import Witan.Proofs.Passes

/-! Theorem 3: a revocation reaches every descendant, for good, and nothing else. -/
namespace Witan
open List

/-- What follows from revoking an id or a source, upholding a flag, or rejecting trusted text. -/
def TakeBack.Revokes : TakeBack → Prop
  | .text .. | .source .. | .rejected _ => True
  | _ => False

def Change.Marks (change : Change) (mark : Mark) (id : Ref) : Prop :=
  .marked mark id ∈ change.facts ∨ .marked mark id ∈ change.filings

/-- In one of these steps a person accepts that very block anew. Only `Block.grant` makes the mark. -/
def Restores (cfg : Setup) (s : State) (id : Ref) : List Step → Prop
  | [] => False
  | step :: earlier =>
    ((s.after cfg earlier).effects (step.plan cfg (s.after cfg earlier))).Marks .accepted id ∨ Restores cfg s id earlier

/-- The blocks whose text the planner was given, or on which an argument passed. -/
def Outcome.reliesOn (out : Outcome) : List Released :=
  out.reply.released ++ match out.answer with | .accept passes => bases passes | _ => []

/-- No operation gives a planner the block, or passes an argument on it. -/
def Unread (cfg : Setup) (s : State) (id : Ref) : Prop := ∀ w c op, ∀ b ∈ (s.act cfg w c op).reliesOn, b.id ≠ id

/-- No handle or query leads to the block, and no reviewer is offered it unless it is a note. -/
structure Unreached (s : State) (id : Ref) : Prop where
  evidence : ∀ w c given, ∀ b ∈ (s.view c.place.subject).evidence w c given, b.id ≠ id
  candidates : ∀ subject value, ∀ b ∈ (s.view subject).candidates value, b.id = id → b.isNote

/-! ### What a revocation does at once -/

theorem markAll_cons (mark id ids blocks) : markAll mark ids (markAll mark [id] blocks) = markAll mark (id :: ids) blocks := by
  simp only [markAll, map_map]
  refine map_congr_left fun b _ => ?_
  have : (b.mark mark).mark mark = b.mark mark := by cases mark <;> grind [Block.mark, Block.isNote, Block.live, Block.waits]
  grind [Block.mark_id]

def markWhere (mark : Mark) (hit : Block → Bool) (before : List Block) : List Block → List Block :=
  markAll mark ((before.filter hit).map (·.id))

theorem strike_blocks (s t : State) (mark hit) :
    (t.apply (s.strike mark hit)).memory.blocks = markWhere mark hit s.memory.blocks t.memory.blocks ∧
    (t.apply (s.strike mark hit)).quarantine.blocks = markWhere mark hit s.quarantine.blocks t.quarantine.blocks := by
  obtain ⟨m, q⟩ := t
  simp only [State.apply, State.strike, markWhere, foldl_append]
  constructor
  · induction s.memory.blocks.filter hit generalizing m with
    | nil => simp [markAll]
    | cons b rest ih => exact (ih _).trans (markAll_cons ..)
  · refine foldlRecOn (motive := fun q' : Quarantine => q'.blocks = _) _ _ ?_ fun _ h filing mem => ?_
    · induction s.quarantine.blocks.filter hit generalizing q with
      | nil => simp [markAll]
      | cons b rest ih => exact (ih _).trans (markAll_cons ..)
    · obtain ⟨b, _, mem⟩ := mem_flatMap.mp mem
      grind [Block.requeue, Quarantine.file]

def Block.struck (edges : List (Ref × Ref)) (roots : List Ref) (b : Block) : Block :=
  if b.id ∈ roots then b.mark .revoked else if b.id ∈ affected edges roots then b.mark .fallen else b

theorem mem_ids {blocks : List Block} {b} (stored : b ∈ blocks) (hit : Ref → Bool) :
    b.id ∈ (blocks.filter (hit ·.id)).map (·.id) ↔ hit b.id := by
  simp only [mem_map, mem_filter]
  exact ⟨fun ⟨_, ⟨_, h⟩, same⟩ => same ▸ h, fun h => ⟨b, ⟨stored, h⟩, rfl⟩⟩

theorem revoke_blocks (s : State) {t : TakeBack} (revokes : t.Revokes) :
    (s.apply (s.takeBack t)).blocks = s.blocks.map (·.struck s.lineage (s.roots t)) := by
  obtain ⟨refused, extent⟩ : ∃ refused, s.extent t = { s.cascade (s.roots t) with refused } := by
    cases t <;> first | exact ⟨_, rfl⟩ | cases revokes
  have rest (t : State) (seen : List (Conversation × Ref)) (blocks : List Block) (no : Block → Refusal Text) :
      (t.apply { facts := seen.map (.tainted ·.1) ++ blocks.map fun b => .refused (no b) }).blocks = t.blocks := by
    refine congrArg (· ++ t.quarantine.blocks) ?_
    exact foldlRecOn (motive := fun m : Memory => m.blocks = _) _ _ rfl (by grind [Memory.learn])
  simp only [State.takeBack, State.sweep, State.apply_and, rest, extent]
  simp only [State.blocks, strike_blocks, map_append, markWhere, markAll, map_map, State.cascade]
  congr 1 <;> refine map_congr_left fun b stored => ?_
  all_goals
    have roots := mem_ids stored (· ∈ s.roots t)
    have fallen := mem_ids stored fun id => id ∈ affected s.lineage (s.roots t) && id ∉ s.roots t
    have none := mem_ids stored fun _ => false
    simp only [Function.comp, apply_ite Block.id, Block.mark_id, ite_self, roots, fallen, none, Block.struck]
    by_cases root : b.id ∈ s.roots t <;> simp [root]

/-- **Theorem 3, second half.** A revocation adds and removes no block, and changes none but descendants. -/
theorem revocation_spares_the_rest (s : State) (t : TakeBack) (revokes : t.Revokes) :
    ∃ change : Block → Block, (s.apply (s.takeBack t)).blocks = s.blocks.map change ∧
      ∀ b, ¬ Descends s.lineage (s.roots t) b.id → change b = b := by
  refine ⟨_, revoke_blocks s revokes, fun b spared => ?_⟩
  simp [Block.struck, mem_affected, spared, show b.id ∉ s.roots t from fun h => spared (.root h)]

/-! ### Nothing undoes it -/

/-- Invalid, or a note that is held or rejected. -/
def Block.Out (b : Block) : Prop := b.status = .invalid ∨ b.isNote ∧ !b.live

/-- Out, or accepted anew and so trusted for nothing: only its new copy is. -/
def Block.Dead (b : Block) : Prop := b.Out ∨ b.status ≠ .quarantined ∧ b.uses = [] ∧ (b.status = .active → b.isNote)

theorem Block.Out.mark {b : Block} (h : b.Out) {mark} (other : mark ≠ .accepted) : (b.mark mark).Out := by
  cases mark <;> grind [Block.mark, Out, isNote, live]

theorem Block.Dead.mark {b : Block} (h : b.Dead) (mark) : (b.mark mark).Dead := by
  cases mark <;> grind [Block.mark, Dead, Out, isNote, live]

theorem Block.struck_out {b : Block} {edges roots} (h : Descends edges roots b.id) : (b.struck edges roots).Out := by
  have := mem_affected.mpr h
  grind [struck, Block.mark, Out, isNote, live]

/-- The later list comes from `old` by storing blocks, and by the marks that are allowed. -/
inductive Grown (name : Nat → Nat → Ref) (marks : Mark → Ref → Prop) (old : List Block) : List Block → Prop
  | same : Grown name marks old old
  | store {blocks b} : Grown name marks old blocks → Grown name marks old (store name blocks b)
  | mark {blocks mark id} : marks mark id → Grown name marks old blocks → Grown name marks old (markAll mark [id] blocks)

theorem apply_grown (s : State) (change : Change) :
    Grown .known change.Marks s.memory.blocks (s.apply change).memory.blocks ∧
    Grown .hidden change.Marks s.quarantine.blocks (s.apply change).quarantine.blocks := by
  constructor
  · refine foldlRecOn (motive := fun m : Memory => Grown _ _ _ m.blocks) _ _ .same fun _ h fact mem => ?_
    cases fact <;> first | exact h | exact h.store | exact h.mark (.inl mem)
  · refine foldlRecOn (motive := fun q : Quarantine => Grown _ _ _ q.blocks) _ _ .same fun _ h filing mem => ?_
    cases filing <;> first | exact h | exact h.store | exact h.mark (.inr mem)

theorem Grown.origin {name marks old new} (grown : Grown name marks old new) (named : ∀ x n, (name x n).subject = x)
    {id} {P : Block → Prop} (stable : ∀ mark b, marks mark id → P b → P (b.mark mark)) :
    (∀ x, count old x ≤ count new x) ∧ ∀ b ∈ new,
      (∃ x n, count old x ≤ n ∧ n < count new x ∧ b.id = name x n) ∨ ∃ a ∈ old, a.id = b.id ∧ (a.id = id → P a → P b) := by
  induction grown with
  | same => grind
  | @store blocks b _ ih =>
    have more x : count (Witan.store name blocks b) x = count blocks x + if b.place.subject = x then 1 else 0 := by
      simp [count, Witan.store, named]
    refine ⟨by grind, fun new mem => ?_⟩
    rcases mem_append.mp mem with mem | mem
    · exact (ih.2 new mem).imp_left fun ⟨x, n, _, _, h⟩ => ⟨x, n, ‹_›, by grind, h⟩
    · cases mem_singleton.mp mem; exact .inl ⟨_, _, ih.1 _, by simp [more], rfl⟩
  | @mark blocks mark marked _ _ ih =>
    have same x : count (markAll mark [marked] blocks) x = count blocks x := by
      simp only [count, markAll, countP_map]; exact countP_congr (by grind [Block.mark_id])
    simp only [same]
    refine ⟨ih.1, fun b hb => ?_⟩
    obtain ⟨a, ha, rfl⟩ := mem_map.mp hb
    have := ih.2 a ha
    grind [Block.mark_id]

def State.Issued (s : State) : Ref → Prop
  | .known subject n => n < count s.memory.blocks subject
  | .hidden subject n => n < count s.quarantine.blocks subject
  | .claim _ => False

/-- No id is issued twice, so a block changes only by its marks. -/
theorem apply_origin (s : State) (change : Change) (id) (P : Block → Prop) (stable : ∀ mark b, change.Marks mark id → P b → P (b.mark mark)) :
    (∀ id, s.Issued id → (s.apply change).Issued id) ∧ ∀ b ∈ (s.apply change).blocks,
      ¬ s.Issued b.id ∧ (s.apply change).Issued b.id ∨ ∃ a ∈ s.blocks, a.id = b.id ∧ (a.id = id → P a → P b) := by
  have memory := (apply_grown s change).1.origin (fun _ _ => rfl) stable
  have quarantine := (apply_grown s change).2.origin (fun _ _ => rfl) stable
  refine ⟨fun id => by cases id <;> grind [State.Issued], fun b hb => ?_⟩
  rcases mem_append.mp hb with hb | hb
  · exact (memory.2 b hb).imp (fun ⟨_, _, _, _, h⟩ => by rw [h]; simp only [State.Issued]; omega) fun ⟨a, h, rest⟩ => ⟨a, mem_append_left _ h, rest⟩
  · exact (quarantine.2 b hb).imp (fun ⟨_, _, _, _, h⟩ => by rw [h]; simp only [State.Issued]; omega) fun ⟨a, h, rest⟩ => ⟨a, mem_append_right _ h, rest⟩

def State.Numbered (s : State) : Prop := ∀ b ∈ s.blocks, s.Issued b.id

theorem State.Numbered.apply {s : State} (h : s.Numbered) (change) : (s.apply change).Numbered := fun b mem =>
  have ⟨issued, origin⟩ := apply_origin s change b.id (fun _ => True) fun _ _ _ _ => trivial
  (origin b mem).elim (·.2) fun ⟨a, stored, same, _⟩ => same ▸ issued _ (h a stored)

theorem after_numbered (cfg) : ∀ steps, (State.after cfg {} steps).Numbered
  | [] => of_nil
  | _ :: earlier => (after_numbered cfg earlier).apply _

/-- The id has been issued, to a block of which `P` holds. -/
def State.Has (s : State) (id : Ref) (P : Block → Prop) : Prop := s.Issued id ∧ ∀ b ∈ s.blocks, b.id = id → P b

theorem State.Has.apply {s : State} {id P} (h : s.Has id P) {change : Change}
    (stable : ∀ mark b, change.Marks mark id → P b → P (b.mark mark)) : (s.apply change).Has id P := by
  have ⟨issued, origin⟩ := apply_origin s change id P stable
  refine ⟨issued _ h.1, fun b mem same => ?_⟩
  rcases origin b mem with ⟨fresh, _⟩ | ⟨a, stored, named, stays⟩
  · exact absurd (same ▸ h.1) fresh
  · exact stays (named.trans same) (h.2 a stored (named.trans same))

/-! ### Dead blocks are never used -/

theorem perform_passes {cfg w} {s : State} {c doubted op passes given}
    (h : (s.perform cfg w c doubted op).answer = .accept passes) (mem : given ∈ bases passes) :
    ∃ b, b.released = given ∧ s.memory.Relies cfg b := by
  unfold State.perform at h
  split at h
  · cases h
  cases op <;> simp only [State.compose, State.recall, State.forget, State.confirmHandle, State.call, State.attempt] at h
  case confirm | call =>
    split at h
    · cases h
      exact Attempt.answer_bases ‹_› mem
    · rename_i other; exact (other _ h).elim
  all_goals (repeat' split at h) <;> cases h

theorem dead_unread {cfg : Setup} (use : cfg.checksUse) (label : cfg.checksLabel) {s : State} {id} (dead : s.Has id Block.Dead) :
    Unread cfg s id := by
  have backs {u b} (h : s.memory.Backs cfg u b) (same : b.id = id) : False := by
    rcases h with ⟨stored, grants⟩ | ⟨_, _, claim, _⟩
    · have := dead.2 b (mem_append_left _ stored) same
      grind [Block.Dead, Block.Out, Block.grants, Block.live]
    · have := dead.1; rwa [← same, claim] at this
  intro w c op r mem same
  rcases mem_append.mp mem with mem | mem
  · obtain ⟨b, rfl, h | ⟨stored, _, _⟩⟩ := State.act_shows use label mem
    · exact backs h same
    · have := dead.2 b (mem_append_left _ stored) same
      grind [Block.Dead, Block.Out, Block.live]
  · split at mem
    · obtain ⟨b, rfl, ⟨_, h⟩ | ⟨stored, _, _⟩⟩ := perform_passes ‹_› mem
      · exact backs h.of_only same
      · have := dead.2 b (mem_append_left _ (mem_filter.mp stored).1) same
        grind [Block.Dead, Block.Out]
    · cases mem

theorem out_unreached {s : State} {id} (out : s.Has id Block.Out) : Unreached s id where
  evidence w c given b h same := by
    have ⟨mem, sound⟩ := State.evidence_mem h
    have := out.2 b (State.view_mem mem).1 same
    grind [Block.Out, Block.sound, Block.live]
  candidates _ _ b h same := by
    have := out.2 b (State.view_mem (State.candidates_mem h).1).1 same
    have := (mem_filter.mp h).2
    grind [Block.Out]

/-- **Theorem 3, first half.** After any execution, take any step that revokes. Whatever follows, no descendant of
its roots is ever read again. None is even reached, unless a person accepts that very block anew. -/
theorem revocation_reaches_every_descendant (cfg : Setup) (use : cfg.checksUse) (label : cfg.checksLabel)
    (before later : List Step) (step : Step) (t : TakeBack) (b : Block) :
    let plan := step.plan cfg (State.after cfg {} before)
    let s := (State.after cfg {} before).apply plan.toChange
    let revoked := State.after cfg {} (step :: before)
    plan.takeBack = some t → t.Revokes → b ∈ s.blocks → Descends s.lineage (s.roots t) b.id →
    Unread cfg (revoked.after cfg later) b.id ∧ (¬ Restores cfg revoked b.id later → Unreached (revoked.after cfg later) b.id) := by
  intro plan s revoked taken revokes stored descends
  have out : revoked.Has b.id Block.Out := by
    rw [show revoked = s.apply (s.takeBack t) from taken ▸ State.apply_and ..]
    refine ⟨(State.Has.apply (P := fun _ => True) ⟨(after_numbered cfg before).apply _ b stored, by simp⟩ (by simp)).1, fun late mem same => ?_⟩
    obtain ⟨a, _, rfl⟩ := mem_map.mp (revoke_blocks s revokes ▸ mem)
    exact Block.struck_out (by grind [Block.struck, Block.mark_id])
  suffices _ ∧ (¬ Restores cfg revoked b.id later → _) from ⟨dead_unread use label this.1, fun h => out_unreached (this.2 h)⟩
  induction later with
  | nil => exact ⟨⟨out.1, fun a h same => .inl (out.2 a h same)⟩, fun _ => out⟩
  | cons _ _ ih =>
    exact ⟨ih.1.apply fun _ _ _ h => h.mark _, fun never =>
      (ih.2 (never ∘ .inr)).apply fun _ _ marks h => h.mark fun accepted => never (.inl (accepted ▸ marks))⟩

end Witan
