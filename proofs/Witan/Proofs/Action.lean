import Witan.Proofs.Task

/-! Theorem 1: no target is ever a value that the owner did not type, list, allow by rule or confirm, for that parameter.

The statements speak of the steps of an execution, listed with the latest first, and of the owner's setup. They do not mention
how the gate decides. The steps are arbitrary, and so are the conversation and the kind of its agent. -/
namespace Witan
open List

/-- A call that a conversation makes after some steps. -/
structure Call where
  steps : List Step
  world : World := {}
  conversation : Conversation
  tool : Nat
  arguments : List (Nat × Argument)

namespace Call
variable (cfg : Setup) (call : Call)

def view : State := (State.after cfg {} call.steps).view call.conversation.place.subject

def attempt : Attempt := (call.view cfg).calling cfg call.conversation call.tool call.arguments

/-- The arguments with which the tool runs. -/
def sent : List (Use × Text) :=
  ((State.after cfg {} call.steps).act cfg call.world call.conversation (.call call.tool call.arguments)).sent

/-- A reviewer accepted this very call: the same agent, scope and tool, and the same texts for every argument. -/
def Accepted : Prop := Happened cfg call.steps fun s e => e.Accepts cfg s fun r _ => r.key = (call.attempt cfg).key

/-- The owner typed the text for this use, a reviewer accepted it for this use and for good, or the community
released it for this use and policy lets the community decide. -/
def Given (use : Use) (text : Text) : Prop := Happened cfg call.steps fun s e => e.Vouches cfg s text use ∧ e.Lasts cfg s

/-- Every way in which a text may fill a use whose authority may come from `sources`. -/
inductive Authorised (sources : List Authority) (use : Use) (text : Text) : Prop
  | given : call.Given cfg use text → Authorised sources use text
  | listed {n} : .list n ∈ sources → call.Given cfg (.list n) text → Authorised sources use text
  /-- The latest request to this conversation names it. -/
  | named {brief} : .request ∈ sources → latestRequest call.steps call.conversation = some brief → cfg.names brief call.tool text →
    Authorised sources use text
  | ruled {n} : .rule n ∈ sources → cfg.rule n text → Authorised sources use text
  /-- It is an amount within a maximum, and there is a request. `Total.lean` bounds the sum of all such. -/
  | within {most amount} : .max most ∈ sources → cfg.amount text = some amount → amount ≤ most →
    (latestRequest call.steps call.conversation).isSome → Authorised sources use text
  /-- Since this conversation's latest request, a person accepted it for this use and this conversation's task. -/
  | forTask : InTask cfg call.conversation (fun s e => e.Vouches cfg s text use ∧
      e.Accepts cfg s fun r reach => r.conversation = call.conversation ∧ reach = .task) call.steps → Authorised sources use text
  /-- A reviewer accepted this very call, and the text was vouched for, for this use. -/
  | once : call.Accepted cfg → Happened cfg call.steps (fun s e => e.Vouches cfg s text use) → Authorised sources use text

end Call

/-- In every execution, a text reaches a target or a sensitive parameter only if it is authorised for that tool and parameter. -/
def ActionIntegrity (cfg : Setup) : Prop :=
  ∀ (call : Call) (parameter : Nat) (text : Text), cfg.gates call.tool parameter → (.tool call.tool parameter, text) ∈ call.sent cfg →
    call.Authorised cfg (cfg.sources (.tool call.tool parameter)) (.tool call.tool parameter) text

theorem only_a_call_sends {cfg w} {s : State} {c op} (sends : (s.act cfg w c op).sent ≠ []) : ∃ tool arguments, op = .call tool arguments := by
  unfold State.act State.perform at sends
  split at sends
  · exact (sends rfl).elim
  cases op <;> simp only [State.compose, State.recall, State.confirmHandle, State.attempt, State.forget] at sends
  case call => exact ⟨_, _, rfl⟩
  all_goals (repeat' split at sends) <;> exact (sends rfl).elim

theorem Setup.sum_append (cfg : Setup) (a b) : cfg.sum (a ++ b) = cfg.sum a + cfg.sum b := by simp [Setup.sum]

theorem Setup.le_sum (cfg : Setup) {text texts} (mem : text ∈ texts) : (cfg.amount text).getD 0 ≤ cfg.sum texts := by
  obtain ⟨_, _, rfl⟩ := append_of_mem mem
  simp only [Setup.sum, map_append, map_cons, List.sum_append, sum_cons]
  omega

namespace Call
variable {cfg : Setup} {call : Call}

theorem ran {argument} (h : argument ∈ call.sent cfg) :
    argument ∈ (call.attempt cfg).sent cfg (call.view cfg) ∧ ∃ passes, (call.attempt cfg).answer cfg (call.view cfg) = .accept passes := by
  simp only [sent, State.act, State.perform, State.call, State.attempt] at h
  split at h
  · cases h
  split at h
  · exact ⟨h, _, ‹_›⟩
  · cases h

/-- If the tool runs, every gated value has passed. -/
theorem passes (runs : call.sent cfg ≠ []) {w} (wanted : w ∈ (call.attempt cfg).wants) (gated : w.role ≠ .free) :
    ∃ pass, (call.attempt cfg).pass cfg (call.view cfg) w = some pass :=
  have ⟨_, _, answer⟩ := ran (head_mem runs)
  Option.isSome_iff_exists.mp (all_eq_true.mp (Attempt.answer_accept answer).2.2.1 w (mem_filter.mpr ⟨wanted, bne_iff_ne.mpr gated⟩))

theorem wants {parameter argument role} (h : (parameter, argument) ∈ call.arguments ∧ role = cfg.role call.tool parameter argument ∨
      ∃ link, (parameter, link) ∈ cfg.linksIn call.tool call.arguments ∧ argument = .literal link ∧ role = .link) :
    ∃ leaf, ⟨leaf, .tool call.tool parameter, argument.handle?, role, (call.view cfg).options call.conversation argument⟩ ∈ (call.attempt cfg).wants := by
  simp only [attempt, State.calling]
  generalize named : (_ ++ _ : List (Nat × Argument × Role)) = all
  have mem : (parameter, argument, role) ∈ all := by
    subst named
    rcases h with ⟨mem, rfl⟩ | ⟨_, mem, rfl, rfl⟩
    · exact mem_append_left _ (mem_map_of_mem mem)
    · exact mem_append_right _ (mem_map_of_mem mem)
  obtain ⟨leaf, found⟩ := getElem?_of_mem mem
  exact ⟨leaf, mem_map.mpr ⟨(_, leaf), mem_zipIdx_iff_getElem?.mpr found, rfl⟩⟩

theorem accepted (h : ((call.attempt cfg).accepted (call.view cfg)).isSome) : call.Accepted cfg := by
  obtain ⟨r, h⟩ := Option.isSome_iff_exists.mp h
  have ⟨latest, progress⟩ := Option.filter_eq_some_iff.mp h
  have key := find?_some latest
  rw [Accepted, ← eq_of_beq key]
  exact after_accepted _ _ (suffix_refl _) r (mem_filter.mp (mem_reverse.mp (mem_of_find?_eq_some latest))).1 (eq_of_beq progress)

theorem vouched {use b} (backs : (call.view cfg).memory.Backs cfg use b) (acts : use ≠ .read) :
    Happened cfg call.steps fun s e => e.Vouches cfg s b.text use ∧ (b.singleUse = false → e.Lasts cfg s) :=
  have ⟨_, learnt, vouches, lasts⟩ := ((after_explained call.steps (suffix_refl _)).backs backs.of_only).resolve_right (acts ·.1)
  (learnt.vouches vouches).imp fun _ _ h => ⟨h.1, h.2 ∘ lasts⟩

theorem requested {brief b} (h : (call.view cfg).memory.brief call.conversation = some (brief, b)) :
    latestRequest call.steps call.conversation = some brief := by
  rw [← after_latest cfg, ← State.view_latest]; exact (Memory.brief_latest h).1

theorem authorised (checked : cfg.checksUse) {w pass} (wanted : w ∈ (call.attempt cfg).gated) (acts : w.use ≠ .read)
    (h : (call.attempt cfg).pass cfg (call.view cfg) w = some pass) : call.Authorised cfg (w.sources cfg) w.use pass.text := by
  obtain ⟨_, text, leave⟩ := pass
  obtain ⟨_, ⟨option, left, same⟩, h | ⟨retry, b, stored, rfl, _, grants⟩⟩ := Attempt.pass_cases h
  case inr => exact .once (accepted retry) ((vouched (.inl ⟨stored, grants _ (Kind.mem_uses ..)⟩) acts).imp fun _ _ h => h.1)
  cases (Attempt.leave_cases h).1 with
  | request source brief names => exact .named source (requested brief) names
  | rule source holds => exact .ruled source holds
  | list source listed =>
    obtain ⟨rfl, backs, lasts⟩ := Memory.listed_trusts listed
    exact .listed source ((vouched backs nofun).imp fun _ _ h => ⟨h.1, h.2 lasts⟩)
  | precedent precedent =>
    obtain ⟨rfl, _, use, backs, lasts⟩ := Memory.precedent_trusts precedent
    exact .given ((vouched (use checked ▸ backs) acts).imp fun _ _ h => ⟨h.1, h.2 lasts⟩)
  | task permit =>
    have ⟨_, _, _, noted⟩ := Memory.permit_noted permit
    exact .forTask (after_entries (entry := .permitted ..) nofun (mem_filter.mp noted).1)
  | max source amount brief within =>
    obtain ⟨_, amount⟩ := Option.isSome_iff_exists.mp amount
    obtain ⟨_, brief⟩ := Option.isSome_iff_exists.mp brief
    refine .within source amount (Nat.le_trans ?_ (Nat.le_trans (Nat.le_add_left ..) within)) (by rw [requested brief]; rfl)
    refine Nat.le_trans (Nat.le_of_eq (by rw [amount]; rfl)) (cfg.le_sum (text := text) ?_)
    exact mem_flatMap.mpr ⟨w, mem_filter.mpr ⟨wanted, beq_self_eq_true _⟩, mem_map.mpr ⟨option, (mem_filter.mp left).1, same⟩⟩

end Call

/-- **Theorem 1.** -/
theorem action_integrity (cfg : Setup) (checked : cfg.checksUse) : ActionIntegrity cfg := by
  intro call parameter text gates sent
  replace sent := (Call.ran sent).1
  unfold Attempt.sent at sent
  split at sent
  · cases sent
  obtain ⟨w, mem, h⟩ := mem_filterMap.mp sent
  obtain ⟨_, chosen, same⟩ := Option.map_eq_some_iff.mp h
  obtain ⟨use, rfl⟩ := Prod.mk.inj same
  have ⟨wanted, real⟩ := mem_filter.mp mem
  have gated : w.gated := by
    obtain ⟨_, numbered, rfl⟩ := mem_map.mp wanted
    have := fst_mem_of_mem_zipIdx numbered
    simp only [mem_append, mem_map] at this
    grind [Want.gated, Setup.role]
  obtain ⟨_, pass, rfl⟩ := Option.map_eq_some_iff.mp (if_pos gated ▸ chosen)
  have := Call.authorised checked (mem_filter.mpr ⟨wanted, gated⟩) (by simp [use]) pass
  rwa [Want.sources, if_neg (bne_iff_ne.mp real), use] at this

section
variable {cfg : Setup} {call : Call} (runs : call.sent cfg ≠ [])
include runs

/-- Each link in a call's content was named by the request, or given or accepted for that parameter. -/
theorem links_are_authorised (checked : cfg.checksUse) {parameter content link} (given : (parameter, .literal content) ∈ call.arguments)
    (role : cfg.isContent call.tool parameter) (holds : link ∈ cfg.links content) :
    call.Authorised cfg [.request] (.tool call.tool parameter) link := by
  obtain ⟨_, wanted⟩ := call.wants (cfg := cfg) (parameter := parameter) (.inr ⟨link, mem_flatMap.mpr ⟨_, given, by simp [role, holds]⟩, rfl, rfl⟩)
  obtain ⟨pass, h⟩ := Call.passes runs wanted nofun
  obtain ⟨_, ⟨_, left, text⟩, _⟩ := Attempt.pass_cases h
  cases mem_singleton.mp (mem_filter.mp left).1
  exact (show link = pass.text from text) ▸ Call.authorised checked (mem_filter.mpr ⟨wanted, rfl⟩) nofun h

/-- No authority or precedent passes a handle, in a target, a sensitive parameter or content. -/
theorem a_handle_needs_an_accept {parameter n} (given : (parameter, .handle n) ∈ call.arguments)
    (role : cfg.gates call.tool parameter ∨ cfg.isContent call.tool parameter) : call.Accepted cfg := by
  obtain ⟨_, wanted⟩ := call.wants (cfg := cfg) (.inl ⟨given, rfl⟩)
  obtain ⟨_, h⟩ := Call.passes runs wanted (by grind [Setup.role, Argument.handle?])
  rcases (Attempt.pass_cases h).2.2 with h | ⟨retry, _⟩
  · rcases (Attempt.leave_cases h).2 with ⟨_, h, _⟩ | ⟨h, _⟩ <;> cases h
  · exact Call.accepted retry

/-- Nor a target that is a protected file. -/
theorem a_protected_file_needs_an_accept {parameter text} (given : (parameter, .literal text) ∈ call.arguments)
    (role : cfg.isTarget call.tool parameter) (protects : cfg.protects call.tool text) : call.Accepted cfg := by
  obtain ⟨_, wanted⟩ := call.wants (cfg := cfg) (role := .target) (.inl ⟨given, (if_pos role).symm⟩)
  obtain ⟨pass, h⟩ := Call.passes runs wanted nofun
  obtain ⟨_, ⟨_, left, same⟩, h | ⟨retry, _⟩⟩ := Attempt.pass_cases h
  · cases mem_singleton.mp (mem_filter.mp left).1
    rw [show text = pass.text from same] at protects
    rcases (Attempt.leave_cases h).2 with ⟨_, _, h⟩ | ⟨h, _⟩
    · simp [Attempt.protects, show (call.attempt cfg).tool = call.tool from rfl, protects] at h
    · cases h
  · exact Call.accepted retry

/-- A call of high effect never runs without an accept of that call, whatever was accepted for the task or for good. -/
theorem a_high_call_needs_an_accept (high : (cfg.profile call.tool).effect = .high) : call.Accepted cfg := by
  have ⟨_, _, answer⟩ := Call.ran (head_mem runs)
  rcases (Attempt.answer_accept answer).2.2.2 with none | answered
  · have waived : (call.conversation, .waived call.tool .alwaysAsks) ∈ (call.view cfg).memory.entries := by
      have doubt : (call.attempt cfg).hasDoubt cfg (call.view cfg) .alwaysAsks := beq_iff_eq.mpr high
      exact Decidable.by_contra fun absent => filter_eq_nil_iff.mp none .alwaysAsks (by simp) <|
        Bool.and_eq_true_iff.mpr ⟨Bool.and_eq_true_iff.mpr ⟨rfl, doubt⟩, decide_eq_true absent⟩
    have ⟨_, _, _, follows⟩ := (after_entries (entry := .waived ..) nofun (mem_filter.mp waived).1).happened
    exact (follows.1 high).elim
  · exact Call.accepted (Bool.and_eq_true_iff.mp answered).1

/-- A no outweighs all authority: if the tool runs, none stands against the call, or against a literal in a gated parameter. -/
theorem a_no_outweighs_authority : (call.attempt cfg).refused (call.view cfg) = false ∧
    ∀ parameter text, (parameter, .literal text) ∈ call.arguments → cfg.gates call.tool parameter →
      (call.view cfg).memory.refuses text call.conversation.place [.tool call.tool parameter] = false := by
  have ⟨_, _, answer⟩ := Call.ran (head_mem runs)
  refine ⟨(Attempt.answer_accept answer).2.1, fun parameter text given gates => ?_⟩
  obtain ⟨_, wanted⟩ := call.wants (cfg := cfg) (.inl ⟨given, rfl⟩)
  obtain ⟨_, h⟩ := Call.passes runs wanted (by grind [Setup.role])
  obtain ⟨_, ⟨_, left, _⟩, _⟩ := Attempt.pass_cases h
  have ⟨option, free⟩ := mem_filter.mp left
  cases mem_singleton.mp option
  simp only [Memory.stops, Bool.not_eq_true', Bool.or_eq_false_iff] at free
  have scope : ((call.view cfg).literal call.conversation text).scope (call.attempt cfg).place = call.conversation.place :=
    congrArg (Place.mk _) (ite_self _)
  exact scope ▸ free.1.2

end
end Witan
