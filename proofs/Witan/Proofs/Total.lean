import Witan.Proofs.Action

/-! What passes on a maximum in one request adds up to no more than that maximum. -/
namespace Witan
open List

/-- The amounts that an answer passes on a maximum, for one use. -/
def Answer.onMax (use : Use) : Answer → List Text
  | .accept passes => (passes.filter fun pass => pass.use == use && pass.leave == .max).map (·.text)
  | _ => []

/-- All that a conversation has so passed since its latest request. -/
def passedOnMax (cfg : Setup) (c : Conversation) (use : Use) : List Step → List Text
  | [] => []
  | .event e :: earlier => if (e.brief? c).isSome then [] else passedOnMax cfg c use earlier
  | .act w actor op :: earlier =>
    (if actor = c then ((State.after cfg {} earlier).act cfg w c op).answer.onMax use else []) ++ passedOnMax cfg c use earlier

theorem Setup.sum_sublist (cfg : Setup) {a b : List Text} (h : a <+ b) : cfg.sum a ≤ cfg.sum b := by
  induction h <;> simp only [Setup.sum, map_cons, sum_cons] at * <;> omega

theorem Attempt.onMax_offered {cfg s use} {p : Attempt} (wants : List Want) :
    (Answer.accept (wants.filterMap (p.pass cfg s))).onMax use <+ (wants.filter (·.use == use)).flatMap (·.options.map (·.text)) := by
  induction wants with
  | nil => exact .slnil
  | cons w rest ih =>
    rw [← singleton_append]
    simp only [Answer.onMax, filterMap_append, filter_append, map_append, flatMap_append]
    refine .append ?_ ih
    cases h : p.pass cfg s w with
    | none => simp [h]
    | some pass =>
      obtain ⟨same, ⟨b, left, text⟩, _⟩ := pass_cases h
      simp only [filterMap_cons, h, filterMap_nil, filter_cons, filter_nil]
      split
      · rw [if_pos (by grind)]; simpa using ⟨b, (mem_filter.mp left).1, text⟩
      · exact nil_sublist _

theorem Attempt.onMax_within {cfg : Setup} {s use most} {p : Attempt} (bound : ∀ n, .max n ∈ cfg.sources use → n ≤ most) :
    (p.answer cfg s).onMax use = [] ∨
      p.kind = .call ∧ cfg.sum (s.memory.sent p.conversation use) + cfg.sum ((p.answer cfg s).onMax use) ≤ most := by
  refine Decidable.or_iff_not_imp_left.mpr fun some => ?_
  cases answer : p.answer cfg s <;> rw [answer] at some <;> try exact (some rfl).elim
  obtain ⟨⟨_, _, _⟩, mem, _⟩ := mem_map.mp (head_mem some)
  simp only [mem_filter, Bool.and_eq_true, beq_iff_eq] at mem
  obtain ⟨mem, rfl, rfl⟩ := mem
  obtain ⟨w, _, pass⟩ := answer_passes answer mem
  obtain ⟨rfl, _, h | ⟨_, _, _, _, ⟨⟩, _⟩⟩ := pass_cases pass
  obtain ⟨unasked, ⟨kind, _⟩ | ⟨_, _, _, _, ⟨⟩⟩⟩ := leave_cases h
  cases unasked with | @max n source _ _ within => ?_
  have := bound n (by grind [Want.sources])
  have := cfg.sum_sublist ((answer_accept answer).1 ▸ onMax_offered (use := w.use) p.gated)
  exact ⟨kind, by unfold total at within; omega⟩

/-- An operation passes nothing on the maximum, or else stays within it and counts what it passed. -/
theorem State.perform_onMax {cfg : Setup} {w} {s : State} {c doubted op use most} (bound : ∀ n, .max n ∈ cfg.sources use → n ≤ most) :
    let out := s.perform cfg w c doubted op
    out.answer.onMax use = [] ∨ cfg.sum (s.memory.sent c use) + cfg.sum (out.answer.onMax use) ≤ most ∧
      out.answer.onMax use <+ out.facts.filterMap (·.sent? c use) := by
  simp only [perform]
  split
  · exact .inl rfl
  cases op with
  | confirm => simp only [confirmHandle, attempt_answer]; exact .inl ((Attempt.onMax_within bound).resolve_right nofun)
  | call =>
    simp only [call, attempt_answer]
    refine (Attempt.onMax_within bound).imp_right fun h => ⟨h.2, ?_⟩
    simp only [attempt]
    generalize Attempt.answer .. = answer
    cases answer with
    | accept passes =>
      simp only [filterMap_append, Answer.onMax]
      refine sublist_append_of_sublist_left ?_
      induction passes <;> grind [Fact.sent?]
    | _ => exact nil_sublist _
  | _ => simp only [compose, recall, forget] <;> (repeat' split) <;> exact .inl rfl

/-- In every execution, the amounts that pass on `max` for one parameter, in one conversation and one request,
add up to at most the greatest maximum that the profile gives it. -/
theorem a_maximum_bounds_the_total (cfg : Setup) (c : Conversation) (use : Use) (most : Nat)
    (bound : ∀ n, .max n ∈ cfg.sources use → n ≤ most) (steps : List Step) : cfg.sum (passedOnMax cfg c use steps) ≤ most := by
  suffices _ ∧ cfg.sum (passedOnMax cfg c use steps) ≤ cfg.sum ((State.after cfg {} steps).memory.sent c use) from this.1
  induction steps with
  | nil => exact ⟨Nat.zero_le _, Nat.zero_le _⟩
  | cons step earlier ih =>
    have reversed (texts : List Text) : cfg.sum texts.reverse = cfg.sum texts := by simp [Setup.sum]
    have counted (h : step.brief? c = none) := congrArg cfg.sum ((step_continues (cfg := cfg) (State.after cfg {} earlier) h).sent use)
    simp only [cfg.sum_append, reversed] at counted
    cases step with
    | event e =>
      simp only [passedOnMax, State.after]
      split
      · exact ⟨Nat.zero_le _, Nat.zero_le _⟩
      · have := counted (Option.not_isSome_iff_eq_none.mp ‹_›); omega
    | act w actor op =>
      have counted := counted rfl
      simp only [passedOnMax, State.after]
      split
      case isFalse => rw [nil_append]; omega
      subst actor
      rcases State.perform_onMax (w := w) (s := (State.after cfg {} earlier).view c.place.subject) (c := c) (op := op)
        (doubted := (State.after cfg {} earlier).memory.doubts c op) bound with none | ⟨within, noted⟩
      · rw [State.act, none, nil_append]; omega
      · have := cfg.sum_sublist noted
        rw [State.view_sent] at within
        simp only [State.effects, Change.and, filterMap_append, cfg.sum_append, Step.plan, State.act] at counted ⊢
        omega

end Witan
