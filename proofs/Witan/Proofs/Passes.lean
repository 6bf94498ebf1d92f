import Witan.Proofs.Steps

/-! What must be so for the gate to pass a value, or give out a text. -/
namespace Witan
open List

theorem lowest_mem {order blocks b} (h : lowest order blocks = some b) : b ∈ blocks := mem_of_find?_eq_some h

/-- A block that stands for a use now: a stored one, or a released claim. -/
def Memory.Backs (cfg : Setup) (m : Memory) (use : Use) (b : Block) : Prop :=
  b ∈ m.blocks ∧ b.grants use ∨ ∃ c ∈ m.claims, b.id = .claim c.id ∧ (Fact.claimed c).Vouches cfg b.text use

theorem Memory.Backs.of_only {cfg} {m : Memory} {keep use b} (h : (m.only keep).Backs cfg use b) : m.Backs cfg use b :=
  h.imp (.imp_left fun h => (mem_filter.mp h).1) id

theorem Memory.vouched_backs {cfg} {m : Memory} {use c} (h : c ∈ m.vouched cfg use) : m.Backs cfg use c.block :=
  .inr ⟨c, (mem_filter.mp h).1, rfl, by grind [Fact.Vouches, Claim.block, Claim.stands, vouched]⟩

theorem Memory.precedent_trusts {cfg : Setup} {m : Memory} {c use text b} (h : m.precedent cfg c use text = some b) :
    b.text = text ∧ ∃ u, (cfg.checksUse → u = use) ∧ m.Backs cfg u b ∧ b.singleUse = false := by
  simp only [precedent, Option.orElse_eq_orElse, Option.orElse_eq_or, Option.or_eq_some_iff, Option.ite_none_left_eq_some] at h
  rcases h with h | ⟨_, _, h | ⟨_, h⟩⟩
  iterate 2
    have := mem_filter.mp (mem_filter.mp (lowest_mem h)).1
    exact ⟨by grind, if cfg.checksUse then use else .read, fun h => if_pos h, .inl ⟨this.1, by grind [trusts]⟩, by grind [trusts]⟩
  obtain ⟨_, mem, rfl⟩ := mem_map.mp (lowest_mem h)
  exact ⟨eq_of_beq (mem_filter.mp mem).2, use, fun _ => rfl, vouched_backs (mem_filter.mp mem).1, rfl⟩

theorem Memory.listed_trusts {cfg : Setup} {m : Memory} {c n use text b} (h : m.listed cfg c n use text = some b) :
    b.text = text ∧ m.Backs cfg (.list n) b ∧ b.singleUse = false := by
  simp only [listed, Option.orElse_eq_orElse, Option.orElse_eq_or, Option.or_eq_some_iff, Option.ite_none_left_eq_some] at h
  rcases h with h | ⟨_, _, h⟩ <;> have := lowest_mem h <;> simp only [mem_filter, Bool.and_eq_true, trusts] at this <;> grind [Backs]

theorem Memory.permit_noted {m : Memory} {c use text b} (h : m.permit c use text = some b) :
    b ∈ m.blocks ∧ b.grants use ∧ ∃ id, (c, .permitted use text id) ∈ m.entries := by
  obtain ⟨id, noted, found⟩ := Option.bind_eq_some_iff.mp h
  obtain ⟨_, mem, entry⟩ := exists_of_findSome?_eq_some noted
  exact ⟨mem_of_find?_eq_some found, by have := find?_some found; grind, id, by grind⟩

theorem Memory.brief_latest {m : Memory} {c brief b} (h : m.brief c = some (brief, b)) :
    (m.latest c).map (·.1) = some brief ∧ b ∈ m.blocks ∧ b.status = .active ∧ b.isNote = false := by
  obtain ⟨_, latest, h⟩ := Option.bind_eq_some_iff.mp h
  obtain ⟨_, found, ⟨⟩⟩ := Option.map_eq_some_iff.mp h
  exact ⟨by rw [latest]; rfl, mem_of_find?_eq_some found, by have := find?_some found; grind⟩

/-- What must be so of a state for a text to pass unasked, in each of the ways that it can. -/
inductive Attempt.Unasked (cfg : Setup) (s : State) (p : Attempt) (w : Want) (text : Text) : Leave → Prop
  | request {brief b} : .request ∈ w.sources cfg → s.memory.brief p.conversation = some (brief, b) → cfg.names brief p.tool text →
    Unasked cfg s p w text (.request b.released)
  | list {n b} : .list n ∈ w.sources cfg → s.memory.listed cfg p.conversation n w.use text = some b → Unasked cfg s p w text (.list b.released)
  | rule {n} : .rule n ∈ w.sources cfg → cfg.rule n text → Unasked cfg s p w text .rule
  | max {most} : .max most ∈ w.sources cfg → (cfg.amount text).isSome → (s.memory.brief p.conversation).isSome →
    p.total cfg s w.use ≤ most → Unasked cfg s p w text .max
  | task {b} : s.memory.permit p.conversation w.use text = some b → Unasked cfg s p w text (.task b.released)
  | precedent {b} : s.memory.precedent cfg p.conversation w.use text = some b → Unasked cfg s p w text (.precedent b.released)

theorem Attempt.leave_cases {cfg s} {p : Attempt} {w text leave} (h : p.leave cfg s w text = some leave) :
    p.Unasked cfg s w text leave ∧ (p.kind = .call ∧ !w.byHandle ∧ !p.protects cfg w text ∨
      p.kind = .confirm ∧ w.use = .read ∧ ∃ b, s.memory.precedent cfg p.conversation w.use text = some b ∧ leave = .precedent b.released) := by
  simp only [Attempt.leave] at h
  split at h
  · refine ⟨?_, .inl ‹_›⟩
    simp only [Option.or_eq_some_iff, Option.map_eq_some_iff] at h
    rcases h with h | ⟨_, ⟨_, h, rfl⟩ | ⟨_, _, h, rfl⟩⟩
    · obtain ⟨source, mem, h⟩ := exists_of_findSome?_eq_some h
      cases source <;> simp only [authority, Option.map_eq_some_iff, Option.filter_eq_some_iff, Option.ite_none_right_eq_some] at h
      · obtain ⟨_, ⟨brief, names⟩, rfl⟩ := h; exact .request mem brief names
      · obtain ⟨_, listed, rfl⟩ := h; exact .list mem listed
      · obtain ⟨holds, ⟨⟩⟩ := h; exact .rule mem holds
      · obtain ⟨⟨amount, brief, within⟩, ⟨⟩⟩ := h; exact .max mem amount brief within
    · exact .task h
    · exact .precedent (Option.filter_eq_some_iff.mp h).1
  · obtain ⟨⟨kind, use⟩, h⟩ := Option.ite_none_right_eq_some.mp h
    obtain ⟨b, found, rfl⟩ := Option.map_eq_some_iff.mp h
    exact ⟨.precedent found, .inr ⟨kind, use, b, found, rfl⟩⟩

theorem Attempt.unasked_leave {cfg s} {p : Attempt} {w pass} (h : p.unasked cfg s w = some pass) :
    pass.use = w.use ∧ (∃ b ∈ p.left cfg s w, b.text = pass.text) ∧ p.leave cfg s w pass.text = some pass.leave := by
  obtain ⟨b, head, h⟩ := Option.bind_eq_some_iff.mp h
  obtain ⟨_, leave, rfl⟩ := Option.map_eq_some_iff.mp h
  exact ⟨rfl, ⟨b, mem_of_head? head, rfl⟩, leave⟩

/-- A pass is for an option that nothing stops. It needs nobody, or rests on an accept of this very attempt. -/
theorem Attempt.pass_cases {cfg : Setup} {s} {p : Attempt} {w pass} (h : p.pass cfg s w = some pass) :
    pass.use = w.use ∧ (∃ b ∈ p.left cfg s w, b.text = pass.text) ∧ (p.leave cfg s w pass.text = some pass.leave ∨
      (p.accepted s).isSome ∧ ∃ b ∈ s.memory.blocks, b.text = pass.text ∧ pass.leave = .retry b.released ∧ ∀ use ∈ p.kind.uses w.use, b.grants use) := by
  rcases Option.or_eq_some_iff.mp h with h | ⟨_, h⟩
  · exact (unasked_leave h).imp_right (.imp_right .inl)
  obtain ⟨b, kept, rfl⟩ := Option.map_eq_some_iff.mp h
  have ⟨granted, grants⟩ := Option.filter_eq_some_iff.mp kept
  obtain ⟨_, accepted, found⟩ := Option.bind_eq_some_iff.mp granted
  exact ⟨rfl, by grind, .inr ⟨by rw [accepted]; rfl, b, mem_of_find?_eq_some found, rfl, rfl, by grind⟩⟩

theorem Kind.mem_uses (kind : Kind) (use) : use ∈ kind.uses use := by grind [Kind.uses]

/-- The block stands for some use, or holds the words of a request that still stands. -/
def Memory.Relies (cfg : Setup) (m : Memory) (b : Block) : Prop :=
  (∃ use, m.Backs cfg use b) ∨ b ∈ m.blocks ∧ b.status = .active ∧ b.isNote = false

theorem Attempt.pass_basis {cfg s} {p : Attempt} {w pass basis} (h : p.pass cfg s w = some pass) (rests : pass.leave.basis = some basis) :
    ∃ b, b.released = basis ∧ s.memory.Relies cfg b := by
  obtain ⟨_, _, leave⟩ := pass
  rcases (pass_cases h).2.2 with h | ⟨_, b, stored, _, ⟨⟩, grants⟩
  · cases (leave_cases h).1 <;> cases rests <;> refine ⟨_, rfl, ?_⟩
    · exact .inr (Memory.brief_latest ‹_›).2
    · exact .inl ⟨_, (Memory.listed_trusts ‹_›).2.1⟩
    · rename_i permit; have ⟨stored, grants, _⟩ := Memory.permit_noted permit; exact .inl ⟨_, .inl ⟨stored, grants⟩⟩
    · rename_i found; have ⟨_, _, _, backs, _⟩ := Memory.precedent_trusts found; exact .inl ⟨_, backs⟩
  · cases rests; exact ⟨b, rfl, .inl ⟨_, .inl ⟨stored, grants _ (Kind.mem_uses ..)⟩⟩⟩

/-- What is behind a handle passes only on a block with the same text. -/
theorem Attempt.pass_handle {cfg : Setup} (checked : cfg.checksUse) {s} {p : Attempt} {w pass} (h : p.pass cfg s w = some pass) (handle : w.byHandle) :
    ∃ b, b.text = pass.text ∧ pass.leave.basis = some b.released ∧ ∀ use ∈ p.kind.uses w.use, s.memory.Backs cfg use b := by
  rcases (pass_cases h).2.2 with h | ⟨_, b, stored, text, leave, grants⟩
  · obtain ⟨_, read, b, precedent, leave⟩ := (leave_cases h).2.resolve_left (by simp [handle])
    obtain ⟨text, _, same, backs, _⟩ := Memory.precedent_trusts precedent
    exact ⟨b, text, by rw [leave]; rfl, by simpa [Kind.uses, read, same checked] using backs⟩
  · exact ⟨b, text, by rw [leave]; rfl, fun use mem => .inl ⟨stored, grants use mem⟩⟩

theorem Attempt.answer_accept {cfg s} {p : Attempt} {passes} (h : p.answer cfg s = .accept passes) :
    passes = p.gated.filterMap (p.pass cfg s) ∧ p.refused s = false ∧ p.passed cfg s ∧ (p.doubts cfg s = [] ∨ p.answered cfg s) := by
  unfold answer at h
  (repeat' split at h) <;> cases h
  rename_i refused passed
  simp only [Bool.or_eq_true, not_or, Bool.not_eq_true, Bool.and_eq_true, isEmpty_iff] at refused passed
  exact ⟨rfl, refused.1, passed⟩

theorem Attempt.answer_passes {cfg s} {p : Attempt} {passes pass} (h : p.answer cfg s = .accept passes) (mem : pass ∈ passes) :
    ∃ w ∈ p.wants, p.pass cfg s w = some pass := by
  obtain ⟨w, wanted, passed⟩ := mem_filterMap.mp ((answer_accept h).1 ▸ mem)
  exact ⟨w, (mem_filter.mp wanted).1, passed⟩

theorem Attempt.answer_bases {cfg s} {p : Attempt} {passes basis} (h : p.answer cfg s = .accept passes) (mem : basis ∈ bases passes) :
    ∃ b, b.released = basis ∧ s.memory.Relies cfg b :=
  have ⟨_, mem, rests⟩ := mem_filterMap.mp mem
  have ⟨_, _, pass⟩ := answer_passes h mem
  pass_basis pass rests

theorem attempt_answer {cfg : Setup} {s : State} {p granted} : (s.attempt cfg p granted).answer = p.answer cfg s := by
  unfold State.attempt; split <;> simp_all

/-- The block is trusted for reading, or is one of the conversation's own waiting notes. -/
def Memory.Shows (cfg : Setup) (m : Memory) (c : Conversation) (b : Block) : Prop :=
  m.Backs cfg .read b ∨ b ∈ m.blocks ∧ b.author = some c ∧ b.status = .quarantined

theorem Memory.readable_shows {cfg} {m : Memory} {c b} (h : b ∈ m.readable cfg c) : m.Shows cfg c b := by
  rcases mem_append.mp h with h | h
  · grind [Shows, Backs, trusts]
  · obtain ⟨_, mem, rfl⟩ := mem_map.mp h
    exact .inl (vouched_backs (mem_filter.mp mem).1)

theorem Memory.lookUp_shows {cfg} {m : Memory} {c id b} (h : m.lookUp cfg c id = some b) : m.Shows cfg c b := by
  simp only [lookUp, Option.orElse_eq_orElse, Option.orElse_eq_or, Option.or_eq_some_iff] at h
  rcases h with h | ⟨_, h⟩
  · exact readable_shows (mem_of_find?_eq_some h)
  · exact readable_shows (mem_filter.mp (lowest_mem h)).1

/-- Every text that a reply gives from memory. -/
def Reply.released : Reply → List Released
  | .blocks found | .accept found => found
  | _ => []

theorem State.perform_shows {cfg : Setup} (use : cfg.checksUse) (label : cfg.checksLabel) {w} {s : State} {c doubted op} :
    ∀ r ∈ (s.perform cfg w c doubted op).reply.released, ∃ b, b.released = r ∧ s.memory.Shows cfg c b := by
  unfold perform
  split
  · simp [Reply.released]
  cases op with
  | search =>
    simp only [search, Reply.released, mem_filterMap, Option.map_eq_some_iff]
    rintro _ ⟨_, _, b, found, rfl⟩
    exact ⟨b, rfl, Memory.readable_shows (mem_of_find?_eq_some found)⟩
  | recall =>
    simp only [recall, label, if_true, Option.orElse_eq_orElse, Option.orElse_eq_or, Option.or_none]
    split
    · exact fun _ h => ⟨_, (mem_singleton.mp h).symm, Memory.lookUp_shows ‹_›⟩
    · exact of_nil
  | confirm =>
    simp only [confirmHandle, attempt]
    generalize answer : Attempt.answer .. = given
    cases given with
    | accept =>
      intro r h
      obtain ⟨_, mem, rests⟩ := mem_filterMap.mp h
      obtain ⟨_, only, pass⟩ := Attempt.answer_passes answer mem
      cases mem_singleton.mp only
      obtain ⟨b, _, basis, backs⟩ := Attempt.pass_handle use pass rfl
      exact ⟨b, Option.some.inj (basis.symm.trans rests), .inl (backs _ (by grind [Kind.uses]))⟩
    | _ => exact of_nil
  | call =>
    simp only [call, attempt, deliver]
    generalize Attempt.answer .. = given
    cases given <;> dsimp only <;> (repeat' split) <;> exact of_nil
  | write | propose | forget => simp only [compose, forget]; (repeat' split) <;> exact of_nil
  | _ => exact of_nil

theorem State.act_shows {cfg : Setup} (use : cfg.checksUse) (label : cfg.checksLabel) {w} {s : State} {c op r}
    (h : r ∈ (s.act cfg w c op).reply.released) : ∃ b, b.released = r ∧ s.memory.Shows cfg c b :=
  have ⟨b, same, shows⟩ := perform_shows use label r h
  ⟨b, same, shows.imp .of_only (.imp_left fun h => (mem_filter.mp h).1)⟩

/-- A use that memory backs goes back to a fact that vouches for it, or to a note that was trusted at once. -/
theorem Explained.backs {cfg facts m use b} (h : Explained facts m) (backs : m.Backs cfg use b) :
    (∃ fact, facts fact ∧ fact.Vouches cfg b.text use ∧ (b.singleUse = false → fact.Lasts)) ∨
      use = .read ∧ ∃ c seen, facts (.wrote c b.text .active seen) := by
  rcases backs with ⟨stored, grants⟩ | ⟨c, known, _, vouches⟩
  · obtain ⟨fact, a, known, made, text, _, uses, single⟩ := h.blocks b stored
    have : use ∈ a.uses := uses (by grind [Block.grants])
    cases fact <;> cases made
    · exact .inl ⟨_, known, ⟨text, this⟩, fun _ => trivial⟩
    · exact .inl ⟨_, known, ⟨text, this⟩, single.trans⟩
    · obtain ⟨rfl, rfl⟩ : _ = Status.active ∧ use = .read := by simpa using this
      rw [← text]; exact .inr ⟨rfl, _, _, known⟩
  · exact .inl ⟨_, h.claims c known, vouches, fun _ => trivial⟩

end Witan
