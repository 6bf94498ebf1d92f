import Witan.Proofs.Steps

/-! Every row is under one subject, or none, and rests only on rows of that subject or of none. -/
namespace Witan
open List

def Block.Scoped (b : Block) : Prop := ∀ id ∈ b.parents ++ b.seen, sees b.place.subject id.subject

def Request.Scoped (r : Request) : Prop := ∀ id ∈ r.shown, sees r.subject id.subject

def Fact.subject : Fact → Nat
  | .typed _ _ place _ | .accepted _ _ place .. | .lifted _ place _ => place.subject
  | .refused no => no.place.subject
  | .claimed _ | .dropped _ => 0
  | .marked _ id => id.subject
  | .tainted c | .began c .. | .noted c _ | .wrote c .. | .saw c _ | .gave c _ => c.place.subject

def Fact.Scoped : Fact → Prop
  | .accepted _ _ place _ ids => ∀ id ∈ ids, sees place.subject id.subject
  | .wrote c _ _ ids => ∀ id ∈ ids, sees c.place.subject id.subject
  | .saw c id => sees c.place.subject id.subject
  | _ => True

def Filing.subject : Filing → Nat
  | .kept b => b.place.subject
  | .marked _ id | .confirmed _ id | .cancelled id => id.subject
  | .bound c .. => c.place.subject
  | .asked r => r.subject
  | .advanced key .. => key.place.subject
  | .refused _ place | .lifted _ place => place.subject

def Filing.Scoped : Filing → Prop
  | .kept b => b.Scoped
  | .confirmed original copy => sees copy.subject original.subject
  | .asked r => r.Scoped
  | _ => True

def Change.Scoped (c : Change) : Prop := (∀ fact ∈ c.facts, fact.Scoped) ∧ ∀ filing ∈ c.filings, filing.Scoped

def Filed (blocks : List Block) : Prop := ∀ b ∈ blocks, b.id.subject = b.place.subject ∧ b.Scoped

structure Memory.Scoped (m : Memory) : Prop where
  blocks : Filed m.blocks
  seen : ∀ row ∈ m.seen, sees row.1.place.subject row.2.subject

structure Quarantine.Scoped (q : Quarantine) : Prop where
  blocks : Filed q.blocks
  confirmations : ∀ edge ∈ q.confirmations, sees edge.2.subject edge.1.subject
  requests : ∀ r ∈ q.requests, r.Scoped

structure State.Scoped (s : State) : Prop where
  memory : s.memory.Scoped
  quarantine : s.quarantine.Scoped

theorem State.Scoped.blocks {s : State} (h : s.Scoped) : Filed s.blocks :=
  forall_mem_append.mpr ⟨h.memory.blocks, h.quarantine.blocks⟩

theorem Filed.store {name blocks} {b : Block} (h : Filed blocks) (named : ∀ x n, (name x n : Ref).subject = x) (new : b.Scoped) :
    Filed (store name blocks b) :=
  forall_mem_append.mpr ⟨h, forall_mem_singleton.mpr ⟨named .., new⟩⟩

theorem Filed.markAll {blocks} (h : Filed blocks) (mark ids) : Filed (markAll mark ids blocks) :=
  forall_mem_map.mpr fun b mem => by split <;> cases mark <;> exact h b mem

theorem Memory.Scoped.learn {m : Memory} (h : m.Scoped) {fact : Fact} (new : fact.Scoped) : (m.learn fact).Scoped := by
  cases fact with
  | typed | accepted | wrote => exact ⟨h.blocks.store (fun _ _ => rfl) (by simp_all [Block.Scoped, Fact.Scoped]), h.seen⟩
  | marked => exact ⟨h.blocks.markAll _ _, h.seen⟩
  | saw => exact ⟨h.blocks, forall_mem_cons.mpr ⟨new, h.seen⟩⟩
  | _ => exact ⟨h.blocks, h.seen⟩

theorem Quarantine.Scoped.file {q : Quarantine} (h : q.Scoped) {filing : Filing} (new : filing.Scoped) : (q.file filing).Scoped := by
  cases filing with
  | kept => exact { h with blocks := h.blocks.store (fun _ _ => rfl) new }
  | marked => exact { h with blocks := h.blocks.markAll _ _ }
  | confirmed => exact { h with confirmations := forall_mem_cons.mpr ⟨new, h.confirmations⟩ }
  | asked => exact { h with requests := forall_mem_append.mpr ⟨h.requests, forall_mem_singleton.mpr new⟩ }
  | advanced | cancelled => exact { h with requests := forall_mem_map.mpr fun r mem => by split <;> exact h.requests r mem }
  | _ => exact { h with }

theorem State.Scoped.apply {s : State} (h : s.Scoped) {change : Change} (new : change.Scoped) : (s.apply change).Scoped :=
  ⟨foldlRecOn _ _ h.memory fun _ h _ mem => h.learn (new.1 _ mem), foldlRecOn _ _ h.quarantine fun _ h _ mem => h.file (new.2 _ mem)⟩

theorem State.Scoped.only {s : State} (h : s.Scoped) (keep) : (s.only keep).Scoped :=
  have fewer {α} {P : α → Prop} {l : List α} {p} (h : ∀ a ∈ l, P a) : ∀ a ∈ l.filter p, P a := fun a mem => h a (mem_filter.mp mem).1
  ⟨⟨fewer h.memory.blocks, fewer h.memory.seen⟩,
    fewer h.quarantine.blocks, fewer h.quarantine.confirmations, fewer h.quarantine.requests⟩

theorem Block.mem_requeue {b : Block} {mark filing} (h : filing ∈ b.requeue mark) :
    filing = .cancelled b.id ∨ filing = .asked b.heldRequest := by
  grind [requeue]

theorem State.Scoped.takeBack {s : State} (h : s.Scoped) (t) : (s.takeBack t).Scoped := by
  refine ⟨fun fact mem => by have := takeBack_facts mem; cases fact <;> trivial, ?_⟩
  have strike mark hit : ∀ filing ∈ (s.strike mark hit).filings, filing.Scoped := by
    refine forall_mem_append.mpr ⟨forall_mem_map.mpr fun _ _ => trivial, forall_mem_flatMap.mpr fun b mem _ new => ?_⟩
    rcases Block.mem_requeue new with rfl | rfl
    · trivial
    · simp [Filing.Scoped, Request.Scoped, Request.shown, Request.subject, Block.heldRequest, sees, (h.blocks b (mem_filter.mp mem).1).1]
  cases t with
  | none => exact of_nil
  | some t => simp only [State.takeBack, sweep, Change.and, forall_mem_append]; exact ⟨strike _ _, strike _ _, strike _ _, of_nil⟩

theorem State.Scoped.derivations {s : State} (h : s.Scoped) : ∀ edge ∈ s.derivations, sees edge.2.subject edge.1.subject :=
  forall_mem_append.mpr ⟨forall_mem_flatMap.mpr fun b mem => forall_mem_map.mpr fun _ parent =>
    (h.blocks b mem).1 ▸ (h.blocks b mem).2 _ (mem_append_left _ parent), h.quarantine.confirmations⟩

theorem State.Scoped.lineage {s : State} (h : s.Scoped) : ∀ edge ∈ s.lineage, sees edge.2.subject edge.1.subject :=
  forall_mem_append.mpr ⟨h.derivations, forall_mem_flatMap.mpr fun b mem => forall_mem_map.mpr fun _ seen =>
    (h.blocks b mem).1 ▸ (h.blocks b mem).2 _ (mem_append_right _ seen)⟩

end Witan
