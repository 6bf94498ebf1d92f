import Witan.Proofs.Transcript

/-! A conversation's task, and the accepts that wait to be used, go back to steps of the execution. -/
namespace Witan
open List

def Step.brief? (c : Conversation) : Step → Option Brief
  | .event e => e.brief? c
  | .act .. => none

/-- The latest request that the owner or a front end made of this very conversation. -/
def latestRequest (steps : List Step) (c : Conversation) : Option Brief := steps.findSome? (·.brief? c)

/-- Since that request, or since the start if there is none, there has been an event of which `P` holds. -/
def InTask (cfg : Setup) (c : Conversation) (P : State → Event → Prop) : List Step → Prop
  | [] => False
  | step :: earlier => step.brief? c = none ∧ ((∃ e, step = .event e ∧ P (State.after cfg {} earlier) e) ∨ InTask cfg c P earlier)

theorem InTask.happened {cfg c P steps} (h : InTask cfg c P steps) : Happened cfg steps P := by
  induction steps with
  | nil => exact h.elim
  | cons step earlier ih =>
    rcases h.2 with ⟨e, rfl, now⟩ | h
    · exact ⟨e, earlier, suffix_refl _, now⟩
    · have ⟨e, first, within, h⟩ := ih h
      exact ⟨e, first, within.trans (suffix_cons ..), h⟩

/-! ### Tasks -/

def Fact.sent? (c : Conversation) (use : Use) : Fact → Option Text
  | .noted holder (.sent u text) => if holder = c ∧ u = use then some text else none
  | _ => none

/-- The later memory is in the same task, and has gained just the entries among the facts. -/
structure Continues (c : Conversation) (facts : List Fact) (m later : Memory) : Prop where
  latest : later.latest c = m.latest c
  entries : ∀ entry, (c, entry) ∈ later.entries → .noted c entry ∈ facts ∨ (c, entry) ∈ m.entries
  sent : ∀ use, later.sent c use = (facts.filterMap (·.sent? c use)).reverse ++ m.sent c use

theorem Memory.learn_continues (m : Memory) {c} {fact : Fact} (same : ∀ brief id, fact ≠ .began c brief id) : Continues c [fact] m (m.learn fact) := by
  cases fact with
  | began other brief id =>
    have : other ≠ c := fun h => same brief id (h ▸ rfl)
    refine ⟨by simp [latest, learn, this], fun _ h => .inr (mem_filter.mp h).1, fun use => ?_⟩
    show filterMap _ (filter _ _) = filterMap _ _
    rw [filterMap_filter]
    congr 1; funext ⟨holder, entry⟩
    by_cases h : holder = other <;> cases entry <;> simp [h, this]
  | noted holder entry =>
    refine ⟨rfl, by simp [learn], fun use => ?_⟩
    cases entry <;> try rfl
    simp only [sent, learn, filterMap_cons, Fact.sent?]
    split <;> rfl
  | _ => exact ⟨rfl, fun _ => .inr, fun _ => rfl⟩

theorem Memory.learnAll_continues (m : Memory) {c} {facts : List Fact} (same : ∀ brief id, .began c brief id ∉ facts) :
    Continues c facts m (facts.foldl .learn m) := by
  induction facts generalizing m with
  | nil => exact ⟨rfl, fun _ => .inr, fun _ => rfl⟩
  | cons fact rest ih =>
    have first := m.learn_continues (fact := fact) fun brief id h => same brief id (h ▸ mem_cons_self)
    have others := ih (m.learn fact) fun brief id h => same brief id (mem_cons_of_mem _ h)
    refine ⟨others.latest.trans first.latest, fun entry h => ?_, fun use => ?_⟩
    · have := others.entries entry h; have := first.entries entry; grind
    · rw [foldl_cons, others.sent, first.sent, ← append_assoc, ← reverse_append, ← filterMap_append]; rfl

theorem step_continues {cfg c} (s : State) {step : Step} (h : step.brief? c = none) :
    Continues c (s.effects (step.plan cfg s)).facts s.memory (s.step cfg step).memory :=
  s.memory.learnAll_continues fun _ _ mem => by
    cases step with
    | event => cases h.symm.trans (event_facts mem)
    | act => exact (State.act_facts mem).elim id id

theorem step_begins {cfg c brief} (s : State) {step : Step} (h : step.brief? c = some brief) :
    ((s.step cfg step).memory.latest c).map (·.1) = some brief ∧ ∀ entry, (c, entry) ∉ (s.step cfg step).memory.entries := by
  rcases step with e | _ <;> try cases e
  case event.request =>
    obtain ⟨⟨allowed, rfl⟩, ⟨⟩⟩ := Option.ite_none_right_eq_some.mp h
    simp [State.step, State.carryOut, State.effects, Step.plan, State.plan, State.decide, allowed, State.takeBack, State.apply,
      Change.and, Memory.learn, Memory.latest]
  all_goals cases h

theorem after_latest (cfg c) (steps : List Step) : ((State.after cfg {} steps).memory.latest c).map (·.1) = latestRequest steps c := by
  induction steps with
  | nil => rfl
  | cons step earlier ih =>
    rw [latestRequest, findSome?_cons, State.after]
    cases h : step.brief? c
    · rw [(step_continues _ h).latest]; exact ih
    · exact (step_begins _ h).1

/-- Whatever a task allows, an event since the conversation's latest request allowed. -/
theorem after_entries {cfg c entry} {steps : List Step} (allows : ∀ use text, entry ≠ .sent use text)
    (mem : (c, entry) ∈ (State.after cfg {} steps).memory.entries) : InTask cfg c (fun s e => (Fact.noted c entry).Follows cfg s e) steps := by
  induction steps with
  | nil => cases mem
  | cons step earlier ih =>
    cases h : step.brief? c with
    | some => exact ((step_begins _ h).2 _ mem).elim
    | none =>
      refine ⟨h, ((step_continues _ h).entries _ mem).imp (fun mem => ?_) ih⟩
      cases step with
      | event e => exact ⟨e, rfl, event_facts mem⟩
      | act => rcases State.act_facts mem with h | h <;> cases entry <;> first | exact h.elim | exact (allows _ _ rfl).elim

theorem State.view_latest (s : State) (c : Conversation) : (s.view c.place.subject).memory.latest c = s.memory.latest c := by
  simp only [Memory.latest, view, only, Memory.only, find?_filter]
  congr 2; funext row
  by_cases h : row.1 = c <;> simp [h, sees]

theorem State.view_sent (s : State) (c : Conversation) (use) : (s.view c.place.subject).memory.sent c use = s.memory.sent c use := by
  simp only [Memory.sent, view, only, Memory.only, filterMap_filter]
  congr 1; funext ⟨holder, entry⟩
  by_cases h : holder = c <;> cases entry <;> simp [h, sees]

/-! ### Accepts -/

def Filing.accepts? : Filing → Option Key
  | .advanced key _ .accepted _ => key
  | _ => none

theorem State.takeBack_accepts (s : State) (t) : ∀ filing ∈ (s.takeBack t).filings, filing.accepts? = none := by
  have strike mark hit : ∀ filing ∈ (s.strike mark hit).filings, filing.accepts? = none :=
    forall_mem_append.mpr ⟨forall_mem_map.mpr fun _ _ => rfl, forall_mem_flatMap.mpr (by grind [Block.requeue, Filing.accepts?])⟩
  cases t with
  | none => exact of_nil
  | some t => simp only [takeBack, sweep, Change.and, forall_mem_append]; exact ⟨strike _ _, strike _ _, strike _ _, of_nil⟩

theorem State.attempt_accepts {cfg} {s : State} {p} {granted : _ → Outcome} (h : ∀ passes, ∀ filing ∈ (granted passes).filings, filing.accepts? = none) :
    ∀ filing ∈ (s.attempt cfg p granted).filings, filing.accepts? = none := by
  have filed : ∀ filing ∈ p.filed cfg s, filing.accepts? = none := by
    unfold Attempt.filed
    (repeat' split) <;> first | exact of_nil | exact forall_mem_map.mpr fun _ _ => rfl | skip
    refine forall_mem_append.mpr ⟨forall_mem_map.mpr fun _ _ => rfl, ?_⟩
    split <;> simp [Filing.accepts?]
  unfold attempt
  split
  · exact forall_mem_append.mpr ⟨filed, h _⟩
  · exact filed

theorem State.perform_accepts {cfg w} {s : State} {c doubted op} : ∀ filing ∈ (s.perform cfg w c doubted op).filings, filing.accepts? = none := by
  unfold perform
  split
  · exact of_nil
  cases op with
  | confirm => exact attempt_accepts fun _ => of_nil
  | call =>
    refine attempt_accepts fun _ => forall_mem_append.mpr ⟨forall_mem_map.mpr fun _ _ => rfl, ?_⟩
    unfold deliver
    (repeat' split) <;> first | exact of_nil | exact forall_mem_singleton.mpr rfl
  | derive => exact forall_mem_append.mpr ⟨forall_mem_map.mpr fun _ _ => rfl, forall_mem_singleton.mpr rfl⟩
  | flag id =>
    simp only [flag, askToRemove]
    cases s.memory.lookUp cfg c id <;> dsimp only [Option.elim] <;> (try split) <;> simp [Filing.accepts?]
  | _ =>
    simp only [compose, recall, search, forget, askToRemove, newHandle]
    (repeat' split) <;> simp [Filing.accepts?]

theorem Block.grant_accepts {cfg key use copy reach} {b : Block} : ∀ filing ∈ (b.grant cfg key use copy reach).filings, filing.accepts? = none := by
  refine forall_mem_cons.mpr ⟨rfl, ?_⟩
  simp only [marking]
  (repeat' split) <;> first | exact of_nil | exact forall_mem_singleton.mpr rfl

theorem State.accept_accepts {cfg} {s : State} {r picks said} : ∀ filing ∈ (s.accept cfg r picks said).filings, ∀ key ∈ filing.accepts?, r.key = key := by
  simp only [accept]
  split
  · exact of_nil
  split
  iterate 2 exact forall_mem_singleton.mpr fun _ => Option.some.inj
  refine forall_mem_append.mpr ⟨by split <;> simp [Filing.accepts?], forall_mem_flatMap.mpr (forall_mem_map.mpr fun _ _ _ mem _ h => ?_)⟩
  cases (Block.grant_accepts _ ((mem_append.mp mem).resolve_right not_mem_nil)).symm.trans h

theorem step_accepts {cfg} {s : State} {step : Step} {filing key} (mem : filing ∈ (s.effects (step.plan cfg s)).filings)
    (accepts : filing.accepts? = some key) : ∃ e, step = .event e ∧ e.Accepts cfg s fun r _ => r.key = key := by
  have never {filings : List Filing} (h : ∀ filing ∈ filings, filing.accepts? = none) : filing ∉ filings :=
    fun mem => by cases (h _ mem).symm.trans accepts
  replace mem := (mem_append.mp mem).resolve_right (never (State.takeBack_accepts _ _))
  rcases step with e | _
  case act => exact (never State.perform_accepts mem).elim
  refine ⟨e, rfl, ?_⟩
  cases e <;> simp only [Step.plan, State.plan, State.decide, Event.subject] at mem
  case accept subject n _ _ =>
    cases waiting : (s.view subject).waiting subject n <;> rw [waiting] at mem
    · cases mem
    · exact ⟨_, waiting, State.accept_accepts _ mem _ accepts⟩
  case reject subject n =>
    refine never ?_ mem
    cases (s.view subject).waiting subject n <;> simp only [Option.elim, State.reject]
    all_goals (repeat' split) <;> simp [Filing.accepts?]
  case confirm block _ =>
    refine never ?_ mem
    cases (s.view block.subject).meant block <;> simp only [Option.elim, State.confirm]
    · exact of_nil
    split
    · exact of_nil
    · refine forall_mem_append.mpr ⟨Block.grant_accepts, ?_⟩
      split <;> simp [Filing.accepts?]
  case «import» => exact never (forall_mem_singleton.mpr rfl) mem
  all_goals cases mem

/-- A request stands accepted only if a reviewer accepted one with the same key. -/
theorem after_accepted {cfg} (steps first : List Step) (within : first <:+ steps) : ∀ r ∈ (State.after cfg {} first).quarantine.requests,
    r.progress = .accepted → Happened cfg steps fun s e => e.Accepts cfg s fun asked _ => asked.key = r.key := by
  induction first with
  | nil => exact of_nil
  | cons step earlier ih =>
    refine foldlRecOn (motive := fun q : Quarantine => ∀ r ∈ q.requests, r.progress = .accepted →
      Happened cfg steps fun s e => e.Accepts cfg s fun asked _ => asked.key = r.key) _ _
      (ih ((suffix_cons ..).trans within)) fun q old filing mem => ?_
    cases filing with
    | asked => exact forall_mem_append.mpr ⟨old, forall_mem_singleton.mpr nofun⟩
    | cancelled => exact forall_mem_map.mpr fun r stored => by split; exact nofun; exact old r stored
    | advanced =>
      refine forall_mem_map.mpr fun r stored => ?_
      split
      · rename_i same
        rintro rfl
        obtain ⟨e, rfl, accepts⟩ := step_accepts mem (congrArg some same.1.symm)
        exact ⟨e, earlier, within, accepts⟩
      · exact old r stored
    | _ => exact old

end Witan
