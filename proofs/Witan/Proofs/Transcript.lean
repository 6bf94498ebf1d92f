import Witan.Proofs.Passes

/-! Which acts of the owner, a reviewer or the community can tell memory what. Theorem 2 is stated over the transcript, so it would
say little if anything at all could get into that. -/
namespace Witan
open List

/-- The act itself gives this text for this use. A reviewer's must be a candidate of a waiting request. -/
def Event.Vouches (cfg : Setup) (s : State) (text : Text) (use : Use) : Event → Prop
  | .remember t uses _ => t = text ∧ use ∈ Use.read :: uses
  | .accept subject n picks said => ∃ r, (s.view subject).waiting subject n = some r ∧ ∃ v ∈ r.values,
      ∃ b, (s.view subject).picked cfg r picks v = some (v, b) ∧ b.text = text ∧
        use ∈ r.key.kind.uses v.use ++ cfg.joins (r.key.reach cfg said) v.use
  | .confirm id u => ∃ b, (s.view id.subject).meant id = some b ∧ b.text = text ∧ use ∈ Kind.confirm.uses u
  | .claim c => (Fact.claimed c).Vouches cfg text use
  | _ => False

/-- The act is an accept, reaching this far, of a waiting request of which `P` holds. -/
def Event.Accepts (cfg : Setup) (s : State) (P : Request → Reach → Prop) : Event → Prop
  | .accept subject n _ said => ∃ r, (s.view subject).waiting subject n = some r ∧ P r (r.key.reach cfg said)
  | _ => False

/-- The act is not an accept for once, or for one task. -/
def Event.Lasts (cfg : Setup) (s : State) (e : Event) : Prop := ¬ e.Accepts cfg s fun _ reach => reach = .once ∨ reach = .task

/-- The request that the act makes of a conversation, if the owner or a front end sent it. -/
def Event.brief? (c : Conversation) : Event → Option Brief
  | .request sender to brief => if sender.mayRequest ∧ to = c then some brief else none
  | _ => none

/-- What an event tells memory. It writes no note, sends nothing, and vouches for no more than it gives. -/
def Fact.Follows (cfg : Setup) (s : State) (e : Event) : Fact → Prop
  | .wrote .. | .noted _ (.sent ..) => False
  | .began c brief _ => e.brief? c = some brief
  | .noted c (.permitted use text _) => e.Vouches cfg s text use ∧ e.Accepts cfg s fun r reach => r.conversation = c ∧ reach = .task
  | .noted c (.waived tool _) => (cfg.profile tool).effect ≠ .high ∧
      e.Accepts cfg s fun r reach => r.conversation = c ∧ r.key.tool = tool ∧ (reach = .task ∨ reach = .always)
  | fact => ∀ text use, fact.Vouches cfg text use → e.Vouches cfg s text use ∧ (fact.Lasts → e.Lasts cfg s)

theorem Block.grant_facts {cfg s e key use copy reach} {b : Block}
    (gives : ∀ u ∈ key.kind.uses use ++ cfg.joins reach use, Event.Vouches cfg s b.text u e) (lasts : reach.lasts → e.Lasts cfg s) :
    ∀ fact ∈ (b.grant cfg key use copy reach).facts, fact.Follows cfg s e := by
  refine forall_mem_append.mpr ⟨forall_mem_cons.mpr ⟨?_, forall_mem_singleton.mpr fun _ _ => False.elim⟩, ?_⟩
  · rintro _ u ⟨rfl, mem⟩
    exact ⟨gives u mem, fun h => lasts (by simp_all [Fact.Lasts])⟩
  · simp only [marking]
    (repeat' split) <;> first | exact of_nil | exact forall_mem_singleton.mpr fun _ _ => False.elim

theorem accept_facts {cfg} {s : State} {subject n r picks said} (waiting : (s.view subject).waiting subject n = some r) :
    ∀ fact ∈ ((s.view subject).accept cfg r picks said).facts, fact.Follows cfg s (.accept subject n picks said) := by
  simp only [State.accept]
  split
  · exact of_nil
  split
  iterate 2 exact of_nil
  refine forall_mem_append.mpr ⟨forall_mem_map.mpr fun _ mem => ?_, forall_mem_flatMap.mpr (forall_mem_map.mpr fun ⟨⟨v, b⟩, _⟩ picked => ?_)⟩
  · exact ⟨by grind [Request.waivable], r, waiting, rfl, rfl, by grind [Key.reach]⟩
  obtain ⟨_, value, picked⟩ := mem_filterMap.mp (fst_mem_of_mem_zipIdx picked)
  cases (State.picked_mem picked).1
  refine forall_mem_append.mpr ⟨Block.grant_facts (fun _ h => ⟨_, waiting, _, value, b, picked, rfl, h⟩) ?_, ?_⟩
  · rintro lasts ⟨_, same, short⟩
    cases waiting.symm.trans same
    rcases short with h | h <;> rw [h] at lasts <;> cases lasts
  · dsimp only
    split
    · exact forall_mem_singleton.mpr
        ⟨⟨_, waiting, _, value, b, picked, rfl, mem_append_left _ (Kind.mem_uses ..)⟩, r, waiting, rfl, by grind [Key.reach]⟩
    · exact of_nil

theorem event_facts {cfg : Setup} {s : State} {e : Event} {fact} (mem : fact ∈ (s.effects (s.plan cfg e)).facts) : fact.Follows cfg s e := by
  replace mem := (mem_append.mp mem).symm
  rcases mem with mem | mem
  · have := State.takeBack_facts mem
    cases fact <;> first | exact this.elim | exact fun _ _ => False.elim
  cases e <;> simp only [State.plan, State.decide, Event.subject] at mem
  case «import» | revoke | revokeSource | expire => cases mem
  case remember =>
    simp only [mem_cons, not_mem_nil, or_false] at mem
    rcases mem with rfl | rfl
    · exact fun _ _ => False.elim
    · exact fun _ _ h => ⟨h, fun _ => id⟩
  case request =>
    split at mem
    · simp only [mem_cons, not_mem_nil, or_false] at mem
      rcases mem with rfl | rfl
      · exact fun _ _ h => (not_mem_nil h.2).elim
      · exact if_pos ⟨‹_›, rfl⟩
    · cases mem
  case claim =>
    simp only [State.claim] at mem
    (repeat' split at mem) <;> simp only [mem_singleton, not_mem_nil] at mem <;> subst mem
    · exact fun _ _ h => ⟨h, fun _ => id⟩
    · exact fun _ _ => False.elim
  case reject subject n =>
    cases waiting : (s.view subject).waiting subject n <;> simp only [waiting, Option.elim, State.reject] at mem
    · cases mem
    split at mem <;> simp only [mem_append, mem_map, mem_singleton] at mem
    · rcases mem with ⟨_, _, rfl⟩ | rfl <;> exact fun _ _ => False.elim
    · obtain ⟨_, _, rfl⟩ := mem; exact fun _ _ => False.elim
  case confirm block use =>
    cases meant : (s.view block.subject).meant block <;> simp only [meant, Option.elim, State.confirm] at mem
    · cases mem
    split at mem
    · cases mem
    exact Block.grant_facts (e := .confirm block use) (fun _ h => ⟨_, meant, rfl, by simpa [Setup.joins] using h⟩) (fun _ => id) _
      ((mem_append.mp mem).resolve_right not_mem_nil)
  case accept subject n _ _ =>
    cases waiting : (s.view subject).waiting subject n <;> simp only [waiting, Option.elim] at mem
    · cases mem
    · exact accept_facts waiting _ mem

/-- Only such an act vouches for a text: never an import, a request, a reject, a revocation or an expiry. -/
theorem only_a_decision_vouches {cfg : Setup} {s : State} {fact : Fact} {text use} {e : Event}
    (vouches : fact.Vouches cfg text use) (mem : fact ∈ (s.effects (s.plan cfg e)).facts) :
    e.Vouches cfg s text use ∧ (fact.Lasts → e.Lasts cfg s) := by
  have follows := event_facts mem
  cases fact <;> first | exact vouches.elim | exact follows _ _ vouches

/-- An accept puts no text into the transcript but the planner's own literals, and what memory already holds and relies on. -/
theorem an_accept_gives_only_trusted_text {cfg : Setup} (checked : cfg.checksUse) {s : State} {p : Attempt} {passes pass}
    (h : p.answer cfg s = .accept passes) (mem : pass ∈ passes) :
    (∀ basis ∈ pass.leave.basis, ∃ b, b.released = basis ∧ s.memory.Relies cfg b) ∧
      ((∃ w ∈ p.wants, w.byHandle = false ∧ ∃ b ∈ w.options, b.text = pass.text) ∨ ∃ b, b.text = pass.text ∧ s.memory.Backs cfg pass.use b) := by
  obtain ⟨w, wanted, passed⟩ := Attempt.answer_passes h mem
  obtain ⟨use, ⟨option, left, text⟩, _⟩ := Attempt.pass_cases passed
  refine ⟨fun _ => Attempt.pass_basis passed, ?_⟩
  cases handle : w.byHandle
  · exact .inl ⟨w, wanted, handle, option, (mem_filter.mp left).1, text⟩
  · obtain ⟨b, text, _, backs⟩ := Attempt.pass_handle checked passed handle
    exact .inr ⟨b, text, use ▸ backs _ (Kind.mem_uses ..)⟩

/-- One of these steps told memory the fact. Steps are listed with the latest first, so `<:+` gives those up to some point. -/
def Learnt (cfg : Setup) (steps : List Step) (fact : Fact) : Prop :=
  ∃ step earlier, step :: earlier <:+ steps ∧
    fact ∈ ((State.after cfg {} earlier).effects (step.plan cfg (State.after cfg {} earlier))).facts

theorem after_explained {cfg steps} (first : List Step) (h : first <:+ steps) :
    Explained (Learnt cfg steps) (State.after cfg {} first).memory := by
  induction first with
  | nil => exact ⟨of_nil, of_nil⟩
  | cons step earlier ih => exact (ih ((suffix_cons ..).trans h)).learnAll fun _ mem => ⟨step, earlier, h, mem⟩

/-- Among the steps is an event of which `P` holds, in the state that it found. -/
def Happened (cfg : Setup) (steps : List Step) (P : State → Event → Prop) : Prop :=
  ∃ e earlier, .event e :: earlier <:+ steps ∧ P (State.after cfg {} earlier) e

theorem Happened.imp {cfg steps} {P Q : State → Event → Prop} (h : Happened cfg steps P) (weaker : ∀ s e, P s e → Q s e) : Happened cfg steps Q :=
  have ⟨e, earlier, within, holds⟩ := h
  ⟨e, earlier, within, weaker _ _ holds⟩

/-- No operation of a planner vouches for anything. -/
theorem Learnt.vouches {cfg steps fact text use} (h : Learnt cfg steps fact) (vouches : fact.Vouches cfg text use) :
    Happened cfg steps fun s e => e.Vouches cfg s text use ∧ (fact.Lasts → e.Lasts cfg s) := by
  obtain ⟨step, earlier, within, mem⟩ := h
  cases step with
  | event e => exact ⟨e, earlier, within, only_a_decision_vouches vouches mem⟩
  | act => rcases State.act_facts mem with h | h <;> cases fact <;> first | exact h.elim | exact vouches.elim

end Witan
