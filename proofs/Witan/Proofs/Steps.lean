import Witan.Model.Run

/-! What each kind of step can tell memory. -/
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
  | .typed t uses .. | .accepted t uses .. => t = text ∧ use ∈ uses
  | .claimed c => c.text = text ∧ c.use = use ∧ c.release = .released ∧ cfg.trustsCommunity use
  | _ => False

def Fact.Lasts : Fact → Prop
  | .accepted _ _ _ singleUse _ => singleUse = false
  | _ => True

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
  | .saw .. | .gave .. | .noted _ (.sent ..) => True
  | _ => False

theorem State.perform_facts {cfg w} {s : State} {c doubted op} :
    ∀ fact ∈ (s.perform cfg w c doubted op).facts, fact.ComesOf s.memory c op := by
  unfold perform
  split
  · simp
  cases op <;> simp only [compose, recall, search, flag, forget, capture, confirmHandle, call, deliver, attempt, newHandle, Conversation.see]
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
  blocks : ∀ b ∈ m.blocks, ∃ fact a, facts fact ∧ fact.block? = some a ∧ a.text = b.text ∧ a.author = b.author ∧ b.uses ⊆ a.uses ∧
    a.singleUse = b.singleUse
  claims : ∀ c ∈ m.claims, facts (.claimed c)

theorem Explained.learn {facts m} (h : Explained facts m) {fact} (known : facts fact) : Explained facts (m.learn fact) where
  claims := by have := h.claims; cases fact <;> grind [Memory.learn]
  blocks b hb := by
    cases fact with
    | typed | accepted | wrote =>
      rcases mem_append.mp hb with hb | hb
      · exact h.blocks b hb
      · cases mem_singleton.mp hb; exact ⟨_, _, known, rfl, rfl, rfl, Subset.refl _, rfl⟩
    | marked mark =>
      obtain ⟨old, stored, rfl⟩ := mem_map.mp hb
      obtain ⟨fact, a, known, made, same⟩ := h.blocks old stored
      exact ⟨fact, a, known, made, by split <;> cases mark <;> simp_all [Block.mark]⟩
    | _ => exact h.blocks b hb

theorem Explained.learnAll {facts m} (h : Explained facts m) {news : List Fact} (known : ∀ fact ∈ news, facts fact) :
    Explained facts (news.foldl .learn m) :=
  foldlRecOn _ _ h fun _ h fact mem => h.learn (known fact mem)

end Witan
