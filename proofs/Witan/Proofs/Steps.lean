import Witan.Model.Run

/-! What each kind of step can tell memory, and where the blocks that the gate relies on come from. -/
namespace Witan
open List

theorem of_nil {α} {P : α → Prop} : ∀ a ∈ ([] : List α), P a := forall_mem_nil P

theorem State.apply_and (s : State) (a b : Change) : s.apply (a.and b) = (s.apply a).apply b := by
  simp only [apply, Change.and, foldl_append]

theorem State.only_blocks (s : State) (keep) : (s.only keep).blocks = s.blocks.filter (keep ·.id.subject) :=
  (filter_append ..).symm

theorem State.view_mem {s : State} {subject b} (h : b ∈ (s.view subject).blocks) : b ∈ s.blocks ∧ sees subject b.id.subject :=
  mem_filter.mp (s.only_blocks _ ▸ h :)

theorem State.find_mem {s : State} {ids b} (h : b ∈ s.find ids) : b ∈ s.blocks ∧ b.id ∈ ids := by
  have ⟨_, mem, found⟩ := mem_filterMap.mp h
  have := find?_some found
  exact ⟨mem_of_find?_eq_some found, by grind⟩

theorem State.candidates_mem {s : State} {v b} (h : b ∈ s.candidates v) : b ∈ s.blocks ∧ b.id ∈ v.candidates :=
  find_mem (mem_filter.mp h).1

theorem State.picked_mem {cfg} {s : State} {r picks v p} (h : s.picked cfg r picks v = some p) :
    p.1 = v ∧ p.2 ∈ s.candidates v := by
  unfold picked at h
  split at h
  · rename_i b only
    obtain ⟨_, ⟨⟩⟩ := Option.ite_none_right_eq_some.mp h
    exact ⟨rfl, (mem_filter.mp (only ▸ mem_cons_self)).1⟩
  · cases h

theorem State.evidence_mem {s : State} {w c given b} (h : b ∈ s.evidence w c given) : b ∈ s.blocks ∧ b.sound := by
  cases given
  · have ⟨mem, sound⟩ := mem_filter.mp h
    exact ⟨(find_mem mem).1, by grind⟩
  · have ⟨_, _, found⟩ := mem_filterMap.mp h
    have ⟨mem, sound⟩ := mem_filter.mp (mem_of_find?_eq_some found)
    exact ⟨mem_append_right _ mem, by grind⟩

theorem Block.mark_id (b : Block) (mark) : (b.mark mark).id = b.id := by cases mark <;> rfl

theorem happenAll_memory (cfg : Setup) (s : State) (events : List Event) :
    (s.happenAll cfg events).1.memory = (s.happenAll cfg events).2.foldl .learn s.memory := by
  induction events generalizing s with
  | nil => rfl
  | cons e rest ih => simp only [State.happenAll, ih, foldl_append]; rfl

/-! ### Facts -/

/-- The owner typed this text for this use, a reviewer accepted it for this use, or the community
released it for this use and policy lets the community decide. -/
def Fact.Vouches (cfg : Setup) (text : Text) (use : Use) : Fact → Prop
  | .typed t uses _ | .accepted t uses .. => t = text ∧ use ∈ uses
  | .claimed c => c.text = text ∧ c.use = use ∧ c.release = .released ∧ cfg.trustsCommunity use
  | _ => False

def Fact.TakesBack : Fact → Prop
  | .marked .. | .tainted _ | .refused _ => True
  | _ => False

theorem State.takeBack_facts {s : State} {t fact} (h : fact ∈ (s.takeBack t).facts) : fact.TakesBack := by
  cases t with
  | none => cases h
  | some t =>
    simp only [takeBack, sweep, strike, Change.and, mem_append, mem_map] at h
    rcases h with ⟨_, _, rfl⟩ | ⟨_, _, rfl⟩ | ⟨_, _, rfl⟩ | ⟨_, _, rfl⟩ | ⟨_, _, rfl⟩ <;> trivial

def Op.Writes (text : Text) : Op → Prop
  | .write t | .propose t _ => t = text
  | _ => False

/-- What an operation tells memory. A note is trusted at once only if it is a plain one, from a mediated, untainted conversation. -/
def Fact.ComesOf (m : Memory) (c : Conversation) (op : Op) : Fact → Prop
  | .wrote author text status _ =>
    author = c ∧ op.Writes text ∧ (status = .active → op = .write text ∧ c.mediated ∧ c ∉ m.tainted)
  | .saw .. | .gave .. => True
  | _ => False

theorem State.perform_facts {cfg w} {s : State} {c doubted op} :
    ∀ fact ∈ (s.perform cfg w c doubted op).facts, fact.ComesOf s.memory c op := by
  unfold perform
  split
  · simp
  cases op <;> simp only [compose, recall, search, flag, forget, capture, confirmHandle, call, attempt, newHandle, Conversation.see]
  all_goals (repeat' split) <;> simp_all [Fact.ComesOf, Op.Writes]
  all_goals grind

theorem State.act_facts {cfg w} {s : State} {c op fact} (h : fact ∈ (s.effects (s.act cfg w c op).toPlan).facts) :
    fact.ComesOf (s.view c.place.subject).memory c op ∨ fact.TakesBack :=
  (mem_append.mp h).imp (perform_facts fact) takeBack_facts

/-- The only thing that an operation takes back unasked is a note of its own scope. -/
theorem perform_takeBack {cfg w} {s : State} {c doubted op t} (h : (s.perform cfg w c doubted op).takeBack = some t) :
    ∃ id note, s.memory.ownNote c id = some note ∧ note.place = c.place ∧ t = .forgotten note.id := by
  unfold State.perform at h
  split at h
  · cases h
  cases op <;> simp only [State.compose, State.recall, State.forget, State.confirmHandle, State.call, State.attempt] at h
  all_goals (repeat' split at h) <;> cases h
  exact ⟨_, _, ‹_›, ‹_›, rfl⟩

/-- Every block and claim in memory goes back to one of the facts, and has gained no use since. -/
structure Explained (facts : Fact → Prop) (m : Memory) : Prop where
  blocks : ∀ b ∈ m.blocks, ∃ fact a, facts fact ∧ fact.block? = some a ∧ a.text = b.text ∧ a.author = b.author ∧ b.uses ⊆ a.uses
  claims : ∀ c ∈ m.claims, facts (.claimed c)

theorem Explained.learn {facts m} (h : Explained facts m) {fact} (known : facts fact) : Explained facts (m.learn fact) where
  claims := by have := h.claims; cases fact <;> grind [Memory.learn]
  blocks b hb := by
    cases fact with
    | typed | accepted | wrote =>
      rcases mem_append.mp hb with hb | hb
      · exact h.blocks b hb
      · cases mem_singleton.mp hb; exact ⟨_, _, known, rfl, rfl, rfl, Subset.refl _⟩
    | marked mark =>
      obtain ⟨old, stored, rfl⟩ := mem_map.mp hb
      obtain ⟨fact, a, known, made, same⟩ := h.blocks old stored
      exact ⟨fact, a, known, made, by split <;> cases mark <;> simp_all [Block.mark]⟩
    | _ => exact h.blocks b hb

theorem Explained.learnAll {facts m} (h : Explained facts m) {news : List Fact} (known : ∀ fact ∈ news, facts fact) :
    Explained facts (news.foldl .learn m) :=
  foldlRecOn _ _ h fun _ h fact mem => h.learn (known fact mem)

/-! ### What the gate relies on -/

theorem lowest_mem {order blocks b} (h : lowest order blocks = some b) : b ∈ blocks := mem_of_find?_eq_some h

/-- A block that stands for a use now: a stored one, or a released claim. -/
def Memory.Backs (cfg : Setup) (m : Memory) (use : Use) (b : Block) : Prop :=
  b ∈ m.blocks ∧ b.grants use ∨ ∃ c ∈ m.claims, b.id = .claim c.id ∧ (Fact.claimed c).Vouches cfg b.text use

theorem Memory.Backs.of_only {cfg} {m : Memory} {keep use b} (h : (m.only keep).Backs cfg use b) : m.Backs cfg use b :=
  h.imp (.imp_left fun h => (mem_filter.mp h).1) id

theorem Memory.vouched_backs {cfg} {m : Memory} {use c} (h : c ∈ m.vouched cfg use) : m.Backs cfg use c.block :=
  .inr ⟨c, (mem_filter.mp h).1, rfl, by grind [Fact.Vouches, Claim.block, Claim.stands, vouched]⟩

theorem Memory.precedent_backs {cfg : Setup} {m : Memory} {c use text b} (h : m.precedent cfg c use text = some b) :
    ∃ u, (cfg.checksUse → u = use) ∧ m.Backs cfg u b := by
  simp only [precedent, Option.orElse_eq_orElse, Option.orElse_eq_or, Option.or_eq_some_iff, Option.ite_none_left_eq_some] at h
  rcases h with h | ⟨_, _, h | ⟨_, h⟩⟩
  iterate 2
    have := mem_filter.mp (mem_filter.mp (lowest_mem h)).1
    exact ⟨if cfg.checksUse then use else .read, fun h => if_pos h, .inl ⟨this.1, by grind [trusts]⟩⟩
  obtain ⟨_, mem, rfl⟩ := mem_map.mp (lowest_mem h)
  exact ⟨use, fun _ => rfl, vouched_backs (mem_filter.mp mem).1⟩

theorem Attempt.precedent_backs {cfg : Setup} {s} {p : Attempt} {w b} (h : p.precedent cfg s w = some b) :
    (w.byHandle → w.use = .read) ∧ ∃ u, (cfg.checksUse → u = w.use) ∧ s.memory.Backs cfg u b := by
  obtain ⟨_, _, h⟩ := Option.bind_eq_some_iff.mp h
  obtain ⟨literal, h⟩ := Option.ite_none_left_eq_some.mp h
  exact ⟨by grind, Memory.precedent_backs h⟩

theorem Attempt.pass_cases {cfg : Setup} {s} {p : Attempt} {w b} (h : p.pass cfg s w = some b) :
    p.precedent cfg s w = some b ∨ b ∈ s.memory.blocks ∧ ∀ use ∈ p.kind.uses w.use, b.grants use := by
  simp only [pass, Option.orElse_eq_orElse, Option.orElse_eq_or, Option.or_eq_some_iff] at h
  refine h.imp_right fun ⟨_, h⟩ => ?_
  have ⟨found, grants⟩ := Option.filter_eq_some_iff.mp h
  exact ⟨mem_of_find?_eq_some found, by grind⟩

theorem Attempt.pass_backs {cfg : Setup} (checked : cfg.checksUse) {s} {p : Attempt} {w b}
    (h : p.pass cfg s w = some b) : s.memory.Backs cfg w.use b := by
  rcases pass_cases h with h | ⟨stored, grants⟩
  · obtain ⟨_, _, same, backs⟩ := precedent_backs h
    exact same checked ▸ backs
  · exact .inl ⟨stored, grants _ (by grind [Kind.uses])⟩

theorem Attempt.answer_passes {cfg s} {p : Attempt} {passes use given} (h : p.answer cfg s = .accept passes)
    (mem : (use, given) ∈ passes) : ∃ w ∈ p.wants, ∃ b, p.pass cfg s w = some b ∧ w.use = use ∧ b.released = given := by
  unfold answer at h
  (repeat' split at h) <;> cases h
  obtain ⟨w, wanted, passed⟩ := mem_filterMap.mp mem
  obtain ⟨b, pass, ⟨⟩⟩ := Option.map_eq_some_iff.mp passed
  exact ⟨w, (mem_filter.mp wanted).1, b, pass, rfl, rfl⟩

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

/-- Every text in a reply. -/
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
      obtain ⟨_, mem, rfl⟩ := mem_map.mp h
      obtain ⟨_, only, b, pass, _, given⟩ := Attempt.answer_passes answer mem
      cases mem_singleton.mp only
      refine ⟨b, given, .inl ?_⟩
      rcases Attempt.pass_cases pass with h | ⟨stored, grants⟩
      · exact (Attempt.precedent_backs h).1 rfl ▸ Attempt.pass_backs use pass
      · exact .inl ⟨stored, grants _ (by grind [Kind.uses])⟩
    | _ => exact of_nil
  | call =>
    simp only [call, attempt]
    generalize Attempt.answer .. = given
    cases given <;> exact of_nil
  | write | propose | forget => simp only [compose, forget]; (repeat' split) <;> exact of_nil
  | _ => exact of_nil

theorem State.act_shows {cfg : Setup} (use : cfg.checksUse) (label : cfg.checksLabel) {w} {s : State} {c op r}
    (h : r ∈ (s.act cfg w c op).reply.released) : ∃ b, b.released = r ∧ s.memory.Shows cfg c b :=
  have ⟨b, same, shows⟩ := perform_shows use label r h
  ⟨b, same, shows.imp .of_only (.imp_left fun h => (mem_filter.mp h).1)⟩

/-- A use that memory backs goes back to a fact that vouches for it, or to a note that was trusted at once. -/
theorem Explained.backs {cfg facts m use b} (h : Explained facts m) (backs : m.Backs cfg use b) :
    (∃ fact, facts fact ∧ fact.Vouches cfg b.text use) ∨ use = .read ∧ ∃ c seen, facts (.wrote c b.text .active seen) := by
  rcases backs with ⟨stored, grants⟩ | ⟨c, known, _, vouches⟩
  · obtain ⟨fact, a, known, made, text, _, uses⟩ := h.blocks b stored
    have : use ∈ a.uses := uses (by grind [Block.grants])
    cases fact <;> cases made
    · exact .inl ⟨_, known, text, this⟩
    · exact .inl ⟨_, known, text, this⟩
    · obtain ⟨rfl, rfl⟩ : _ = Status.active ∧ use = .read := by simpa using this
      rw [← text]; exact .inr ⟨rfl, _, _, known⟩
  · exact .inl ⟨_, h.claims c known, vouches⟩

end Witan
