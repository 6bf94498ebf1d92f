import Witan.Proofs.Confined
import Witan.Proofs.Restriction

/-! Theorem 6: what happens under one subject is not seen under another.

A step is under a subject if it is an operation of a conversation about that subject, a verdict on one of its requests, or
an act of the owner or the clock on its scope or one of its blocks. Every other step, such as revoking a source in every
scope, or a change to a claim, is the same in both runs, and may come anywhere in them. -/
namespace Witan
open List

/-- The only two ways in which subject `a` reaches beyond itself, both of them meant. -/
def Step.crosses (a : Nat) (s : State) : Step → Bool
  -- A person accepts `a`'s flag or forget of something wider.
  | .event e => e.subject == a && e.removesWider (s.view a)
  -- A mediated conversation about nobody writes a text that `a` has refused, so the note needs a person.
  | .act _ c op => c.place.subject == 0 && (s.memory.only (· == a)).doubts c op

def contained (cfg : Setup) (a : Nat) : List Step → Bool
  | [] => true
  | step :: earlier => !step.crosses a (State.after cfg {} earlier) && contained cfg a earlier

/-- Each reply to a conversation under a subject, with what that operation sent to a tool. -/
def replies (cfg : Setup) (subject : Nat) : List Step → List (Reply × List (Use × Text))
  | [] => []
  | .event _ :: earlier => replies cfg subject earlier
  | .act w c op :: earlier =>
    let out := (State.after cfg {} earlier).act cfg w c op
    (if c.place.subject = subject then [(out.reply, out.sent)] else []) ++ replies cfg subject earlier

/-- A subject's waiting requests, each with its values' candidates. -/
def State.panes (s : State) (subject : Nat) : List (Key × List (List Released)) :=
  let view := s.view subject
  (view.quarantine.requests.filter fun r => r.subject == subject && r.progress == .waiting).map fun r =>
    (r.key, r.values.map fun v => (view.candidates v).map (·.released))

/-- Two runs that differ only in their steps under subject `a`, and in which no step crosses, give the conversations
under any other subject, or none, the same replies, their tools the same arguments, and their reviewers the same panes. -/
def Isolation (cfg : Setup) : Prop :=
  ∀ (a b : Nat) (steps steps' : List Step), a ≠ 0 → b ≠ a →
    steps.filter (·.subject != a) = steps'.filter (·.subject != a) → contained cfg a steps → contained cfg a steps' →
    replies cfg b steps = replies cfg b steps' ∧ (State.after cfg {} steps).panes b = (State.after cfg {} steps').panes b

namespace State
variable {cfg : Setup} {keep : Nat → Bool} {s : State}

theorem view_only (wide : keep 0) {x} (kept : keep x) (s : State) : (s.only keep).view x = s.view x := by
  simp only [view, only, Memory.only, Quarantine.only]
  congr 2 <;> exact filter_narrower fun _ => kept_of_sees wide kept

theorem carryOut_only (wide : keep 0) (h : s.Scoped) {plan : Plan} (new : plan.toChange.Scoped) :
    (s.carryOut plan).only keep = (s.only keep).carryOut { plan with toChange := plan.toChange.only keep } := by
  have decided := h.apply new
  simp only [carryOut, effects, apply_and]
  rw [apply_only wide decided (decided.takeBack _), takeBack_only wide decided, apply_only wide h new]

/-- With a subject's rows left out, its take-back has nothing to start from. -/
theorem takeBack_elsewhere (wide : keep 0) (h : s.Scoped) {x} {t : TakeBack} (own : t.Under x) (other : keep x = false) :
    (s.only keep).takeBack t = {} := by
  have kept b (mem : b ∈ (s.only keep).blocks) : keep b.id.subject := (mem_filter.mp (s.only_blocks _ ▸ mem :)).2
  have filed := (h.only keep).blocks
  generalize s.only keep = s at kept filed
  have roots : s.roots t = [] := map_eq_nil_iff.mpr <| filter_eq_nil_iff.mpr fun b mem => by
    have := kept b mem
    have := (filed b mem).1
    rcases t with _ | ⟨_, _ | _⟩ | _ | _ | _ | _ <;> grind [TakeBack.startsFrom, TakeBack.Under, Place.covers]
  have barren edges id : id ∉ affected edges [] := fun h => by induction mem_affected.mp h <;> simp_all [mem_affected]
  have strike mark hit (spared : ∀ b ∈ s.blocks, hit b = false) : s.strike mark hit = {} := by
    have := forall_mem_append.mp spared
    simp_all [State.strike]
  cases t with
  | evicted => cases own; simp [wide] at other
  | forgotten note =>
    have spared b (mem : b ∈ s.blocks) : (b.id == note || note ∈ b.parents) = false := by
      have := kept b mem
      have := filed b mem
      grind [TakeBack.Under, Block.Scoped, sees]
    simp [takeBack, sweep, extent, strike _ _ spared, strike, Change.and]
  | _ => simp [takeBack, sweep, extent, cascade, roots, barren, strike, Change.and]

variable {a : Nat}

/-- The first half of the unwinding: a step under `a` changes no other row. -/
theorem step_unseen (some : a ≠ 0) (h : s.Scoped) {step : Step} (under : step.subject = a) (stays : step.crosses a s = false) :
    (s.step cfg step).only (· != a) = s.only (· != a) := by
  have wide : (0 != a) = true := by simpa using some.symm
  have own := h.plan cfg step
  have nothing : (step.plan cfg s).toChange.only (· != a) = {} := by
    simp only [Change.only, Change.mk.injEq, filter_eq_nil_iff]
    exact ⟨fun f mem => by simp [(own.1 f mem).1, under], fun f mem => by simp [(own.2 f mem).1, under]⟩
  rw [State.step, carryOut_only wide h own.scoped, nothing]
  cases taken : (step.plan cfg s).takeBack with
  | none => rfl
  | some t =>
    have : t.Under step.subject := by
      cases step with
      | act => exact (h.view _).perform_takeBack taken
      | event e => subst under; exact (h.view _).decide_takeBack (by simpa [Step.crosses, Step.subject] using stays) taken
    have idle (s : State) : s.apply {} = s := rfl
    simp only [carryOut, effects, apply_and, idle, takeBack_elsewhere (keep := (· != a)) wide h this (by simp [under])]

theorem act_only (some : a ≠ 0) {w c op} (other : c.place.subject ≠ a) (stays : (Step.act w c op).crosses a s = false) :
    (s.only (· != a)).act cfg w c op = s.act cfg w c op := by
  have doubts : (s.only (· != a)).memory.doubts c op = s.memory.doubts c op := by
    cases op <;> try rfl
    rw [Bool.eq_iff_iff]
    rw [← Bool.not_eq_true] at stays
    simp only [Step.crosses, Memory.doubts, Memory.refusedWithin, only, Memory.only, Bool.and_eq_true, any_eq_true, mem_filter] at stays ⊢
    grind [Place.covers]
  rw [act, doubts, view_only (by simpa using some.symm) (by simpa using other), act]

/-- The second half: what any other step does to the other rows depends on those rows alone. -/
theorem step_only (some : a ≠ 0) (h : s.Scoped) {step : Step} (other : step.subject ≠ a) (stays : step.crosses a s = false) :
    (s.step cfg step).only (· != a) = (s.only (· != a)).step cfg step := by
  have wide : (0 != a) = true := by simpa using some.symm
  have own := h.plan cfg step
  have all : (step.plan cfg s).toChange.only (· != a) = (step.plan cfg s).toChange := by
    rw [Change.only, filter_eq_self.mpr fun f mem => by simp [(own.1 f mem).1, other],
      filter_eq_self.mpr fun f mem => by simp [(own.2 f mem).1, other]]
  have same : step.plan cfg (s.only (· != a)) = step.plan cfg s := by
    cases step with
    | act => exact congrArg Outcome.toPlan (act_only some other stays)
    | event e => exact congrArg (decide cfg · e) (view_only (keep := (· != a)) wide (bne_iff_ne.mpr other) s)
  rw [State.step, carryOut_only wide h own.scoped, all, State.step, same]

end State

/-- Outside `a`, a run is just what it would have been with none of `a`'s steps. -/
theorem as_if_alone {cfg a b} (some : a ≠ 0) (other : b ≠ a) {steps} (stays : contained cfg a steps) :
    (State.after cfg {} steps).only (· != a) = State.after cfg {} (steps.filter (·.subject != a)) ∧
      replies cfg b steps = replies cfg b (steps.filter (·.subject != a)) := by
  induction steps with
  | nil => exact ⟨rfl, rfl⟩
  | cons step earlier ih =>
    simp only [contained, Bool.and_eq_true, Bool.not_eq_true'] at stays
    have ⟨state, told⟩ := ih stays.2
    by_cases under : step.subject = a
    · rw [filter_cons_of_neg (by simpa using under), State.after, State.step_unseen some (after_scoped ..) under stays.1]
      refine ⟨state, ?_⟩
      cases step <;> simp_all [replies, Step.subject, other.symm]
    · rw [filter_cons_of_pos (by simpa using under), State.after, State.step_only some (after_scoped ..) under stays.1, state]
      refine ⟨rfl, ?_⟩
      cases step with
      | event => exact told
      | act => simp only [replies, told, ← state, State.act_only some under stays.1]

/-- **Theorem 6.** -/
theorem isolation (cfg : Setup) : Isolation cfg := by
  intro a b steps steps' some other same stays stays'
  have ⟨state, told⟩ := as_if_alone some other stays
  have ⟨state', told'⟩ := as_if_alone some other stays'
  have view := State.view_only (keep := (· != a)) (bne_iff_ne.mpr some.symm) (bne_iff_ne.mpr other)
  refine ⟨by rw [told, told', same], ?_⟩
  rw [State.panes, ← view, state, same, ← state', view, State.panes]

end Witan
