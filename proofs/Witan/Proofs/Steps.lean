import Witan.Model.Planner

/-! What any step can do to the stored blocks, and where the blocks that the gate relies on come from. -/
namespace Witan
open List

/-- The later list comes from `old` by marking blocks, and by storing new ones that are `allowed`. -/
inductive Grown (name : Nat → Ref) (allowed : Block → Prop) (old : List Block) : List Block → Prop
  | same : Grown name allowed old old
  | store {blocks b} : allowed b → Grown name allowed old blocks → Grown name allowed old (store name blocks b)
  | mark {blocks mark ids} : Grown name allowed old blocks → Grown name allowed old (markAll mark ids blocks)

abbrev Quarantine.Grown (q q' : Quarantine) : Prop := Witan.Grown .hidden (fun _ => True) q.blocks q'.blocks

theorem Quarantine.Grown.keep {q q' : Quarantine} (h : q.Grown q') (new : List Block) : q.Grown (q'.keep new) := by
  induction new generalizing q' with
  | nil => exact h
  | cons b _ ih => exact @ih { q' with blocks := store .hidden q'.blocks b } (.store trivial h)

theorem Petition.filed_grown (cfg) (s : State) (p : Petition) : s.quarantine.Grown (p.filed cfg s) := by
  have submit : s.quarantine.Grown (p.submit cfg s) := Quarantine.Grown.keep (Quarantine.Grown.keep .same _) _
  unfold filed
  repeat' split
  all_goals first | exact .same | exact submit

/-- A planner's operation leaves claims alone, and makes no block that is trusted for a tool. -/
structure Planned (s s' : State) : Prop where
  claims : s'.memory.claims = s.memory.claims := by rfl
  memory : Grown .known (∀ use ∈ ·.uses, use = .read) s.memory.blocks s'.memory.blocks := by exact .same
  quarantine : s.quarantine.Grown s'.quarantine := by exact .same

theorem act_planned (cfg w) (s : State) (c op) : Planned s (s.act cfg w c op).state := by
  have compose kind text use : Planned s (s.compose cfg c kind text use).state := by
    simp only [State.compose]
    split
    · exact {}
    split
    · exact {}
    · exact { memory := .store (by grind) .same, quarantine := by dsimp only; (repeat' split) <;> exact .same }
  unfold State.act
  split
  · exact {}
  cases op with
  | write | propose => exact compose ..
  | search | display => exact {}
  | recall => simp only [State.recall]; split <;> exact {}
  | forget => exact { memory := .mark .same, quarantine := .mark .same }
  | derive => exact { quarantine := Quarantine.Grown.keep .same _ }
  | flag =>
    refine { quarantine := ?_ }
    simp only [State.flag]
    repeat' split
    all_goals first | exact .same | exact .store trivial .same
  | confirm => simp only [State.confirmHandle, State.petition]; split <;> exact { quarantine := Petition.filed_grown .. }
  | call =>
    simp only [State.call, State.petition]
    split
    · exact { quarantine := .store trivial (Petition.filed_grown ..) }
    · exact { quarantine := Petition.filed_grown .. }

theorem happen_grown (cfg) (s : State) (e) : s.quarantine.Grown (s.happen cfg e).1.quarantine := by
  suffices ∀ change, s.change cfg e = some change → s.quarantine.Grown change.2 by
    cases h : s.change cfg e with
    | none => simp only [State.happen, h]; exact .same
    | some change => simp only [State.happen, h]; exact this _ h
  intro change h
  cases e with
  | remember => cases h; exact .same
  | «import» => cases h; exact .store trivial .same
  | revoke | revokeSource => cases h; exact .mark (.mark .same)
  | expire => cases h; exact .mark .same
  | claim c =>
    cases h
    by_cases evicted : c.release = .evicted
    · simp only [State.claim, evicted, ne_eq, not_true, if_false]; exact .mark .same
    · simp only [State.claim, ne_eq, evicted, not_false_eq_true, if_true]; exact .same
  | reject => obtain ⟨_, _, rfl⟩ := Option.map_eq_some_iff.mp h; exact .same
  | accept =>
    simp only [State.change, State.accept, Option.bind_eq_bind, Option.bind_eq_some_iff] at h
    obtain ⟨_, _, _, _, h⟩ := h
    split at h <;> cases h <;> first | exact .same | exact .mark (.mark .same)
  | confirm =>
    simp only [State.change, State.confirm, Option.bind_eq_bind, Option.bind_eq_some_iff] at h
    obtain ⟨_, _, _, _, h⟩ := h
    split at h <;> cases h
    exact .same

theorem happenAll_memory (cfg : Setup) (s : State) (events : List Event) :
    (s.happenAll cfg events).1.memory = (s.happenAll cfg events).2.foldl .learn s.memory := by
  induction events generalizing s with
  | nil => rfl
  | cons e rest ih => simp only [State.happenAll, ih, foldl_append]; rfl

/-- The owner typed this text for this use, a reviewer accepted it for this use, or the community
released it for this use and policy lets the community decide. -/
def Fact.Vouches (cfg : Setup) (text : Text) (use : Use) : Fact → Prop
  | .typed t uses _ | .accepted t uses .. => t = text ∧ use ∈ uses
  | .claimed c => c.text = text ∧ c.use = use ∧ c.release = .released ∧ cfg.trustsCommunity use
  | _ => False

theorem learn_grown (cfg) (m : Memory) (fact : Fact) :
    Grown .known (fun b => ∀ use ∈ b.uses, fact.Vouches cfg b.text use) m.blocks (m.learn fact).blocks := by
  cases fact with
  | typed | accepted => exact .store (fun _ h => ⟨rfl, h⟩) .same
  | marked => exact .mark .same
  | _ => exact .same

theorem Setup.first_mem {cfg : Setup} {blocks b} (h : cfg.first blocks = some b) : b ∈ blocks := mem_of_find?_eq_some h

/-- A block that stands for a use now: a stored one, or a released claim. -/
def Memory.Backs (cfg : Setup) (m : Memory) (use : Use) (b : Block) : Prop :=
  b ∈ m.blocks ∧ b.grants use ∨ ∃ c ∈ m.claims, b.id = .claim c.id ∧ (Fact.claimed c).Vouches cfg b.text use

theorem Memory.vouched_backs {cfg} {m : Memory} {place use b} (h : b ∈ m.vouched cfg place use) : m.Backs cfg use b := by
  obtain ⟨c, hc, rfl⟩ := mem_map.mp h
  exact .inr ⟨c, (mem_filter.mp hc).1, rfl, by grind [Fact.Vouches, Claim.block]⟩

theorem Petition.pass_backs {cfg : Setup} (checked : cfg.checksUse) {s} {p : Petition} {w b}
    (h : p.pass cfg s w = some b) : s.memory.Backs cfg w.use b := by
  simp only [pass, precedent, Memory.precedent, checked, if_true, Option.orElse_eq_orElse, Option.orElse_eq_or,
    Option.or_eq_some_iff, Option.ite_none_left_eq_some, Option.bind_eq_some_iff] at h
  rcases h with ⟨_, _, _, h | ⟨_, h | ⟨_, h⟩⟩⟩ | ⟨_, h⟩
  · have := Setup.first_mem h; exact .inl (by grind [Memory.trusts])
  · have := Setup.first_mem h; exact .inl (by grind [Memory.trusts])
  · exact Memory.vouched_backs (mem_filter.mp (Setup.first_mem h)).1
  · exact .inl ⟨mem_of_find?_eq_some h, by have := find?_some h; grind⟩

end Witan
