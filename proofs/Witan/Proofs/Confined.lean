import Witan.Proofs.Passes
import Witan.Proofs.Scoped

/-! What a step decides is under that step's own subject. -/
namespace Witan
open List

def Fact.Under (x : Nat) (fact : Fact) : Prop := fact.subject = x ∧ fact.Scoped
def Filing.Under (x : Nat) (filing : Filing) : Prop := filing.subject = x ∧ filing.Scoped
def Change.Under (x : Nat) (c : Change) : Prop := (∀ fact ∈ c.facts, fact.Under x) ∧ ∀ filing ∈ c.filings, filing.Under x

/-- The take-back starts from that subject's blocks alone. -/
def TakeBack.Under (x : Nat) : TakeBack → Prop
  | .text _ _ place | .source _ (some place) => place.subject = x
  | .rejected ids => ∀ id ∈ ids, id.subject = x
  | .expired id | .forgotten id => id.subject = x
  | .source _ none | .evicted _ => x = 0

theorem Change.Under.scoped {x} {c : Change} (h : c.Under x) : c.Scoped := ⟨fun f mem => (h.1 f mem).2, fun f mem => (h.2 f mem).2⟩

theorem Change.Under.and {x} {a b : Change} (ha : a.Under x) (hb : b.Under x) : (a.and b).Under x :=
  ⟨forall_mem_append.mpr ⟨ha.1, hb.1⟩, forall_mem_append.mpr ⟨ha.2, hb.2⟩⟩

theorem Change.nothing_under {x} : Change.Under x {} := ⟨of_nil, of_nil⟩

/-- What is known of a subject's view. -/
structure View (x : Nat) (s : State) : Prop where
  wellScoped : s.Scoped
  visible : ∀ b ∈ s.blocks, sees x b.id.subject

theorem State.Scoped.view {s : State} (h : s.Scoped) (x) : View x (s.view x) := ⟨h.only _, fun _ mem => (view_mem mem).2⟩

theorem sees_self (x) : sees x x := by simp [sees]

namespace View
variable {cfg : Setup} {x : Nat} {s : State}

theorem subject (v : View x s) {b} (mem : b ∈ s.blocks) : b.id.subject = b.place.subject := (v.wellScoped.blocks b mem).1

theorem scope (v : View x s) {b} (mem : b ∈ s.blocks) {asker : Place} (same : asker.subject = x) : (b.scope asker).subject = x := by
  have := v.visible b mem
  have := v.subject mem
  grind [Block.scope, sees]

theorem backs (v : View x s) {use b} (h : s.memory.Backs cfg use b) : sees x b.id.subject := by
  rcases h with ⟨stored, _⟩ | ⟨_, _, claim, _⟩
  · exact v.visible b (mem_append_left _ stored)
  · rw [claim]; rfl

theorem relies (v : View x s) {b} (h : s.memory.Relies cfg b) : sees x b.id.subject :=
  h.elim (fun ⟨_, h⟩ => v.backs h) fun h => v.visible b (mem_append_left _ h.1)

theorem shows (v : View x s) {c b} (h : s.memory.Shows cfg c b) : sees x b.id.subject :=
  h.elim v.backs fun h => v.visible b (mem_append_left _ h.1)

/-! ### Events -/

theorem grant (v : View x s) {b} (mem : b ∈ s.blocks) {key : Key} (same : key.place.subject = x) (use skip reach) :
    (b.grant cfg key use (s.nextCopy x skip) reach).Under x := by
  have scope := v.scope mem same
  have visible := v.visible b mem
  refine .and ?_ ?_
  · split <;> simp [Change.Under, Fact.Under, Filing.Under, Fact.subject, Filing.subject, Fact.Scoped, Filing.Scoped, scope, visible,
      show (s.nextCopy x skip).subject = x from rfl]
  · split
    · have own : b.id.subject = x := by have := v.subject mem; grind
      unfold Block.marking
      split <;> first | exact ⟨forall_mem_singleton.mpr ⟨own, trivial⟩, of_nil⟩ | exact ⟨of_nil, forall_mem_singleton.mpr ⟨own, trivial⟩⟩
    · exact Change.nothing_under

theorem accept (v : View x s) {r : Request} (same : r.subject = x) (picks said) : (s.accept cfg r picks said).Under x := by
  simp only [State.accept]
  split
  · exact Change.nothing_under
  split
  iterate 2 exact ⟨of_nil, forall_mem_singleton.mpr ⟨same, trivial⟩⟩
  refine .and ⟨forall_mem_map.mpr fun _ _ => ⟨same, trivial⟩, forall_mem_cons.mpr ⟨⟨same, trivial⟩, ?_⟩⟩ ?_
  · split
    · exact forall_mem_singleton.mpr ⟨same, trivial⟩
    · exact of_nil
  have each p (mem : p ∈ (r.values.filterMap (s.picked cfg r picks)).zipIdx) :
      (r.keep cfg said p.1.1 p.1.2 (s.nextCopy r.subject p.2)).Under x := by
    obtain ⟨_, _, picked⟩ := mem_filterMap.mp (fst_mem_of_mem_zipIdx mem)
    rw [same]
    refine .and (v.grant (State.candidates_mem (State.picked_mem picked).2).1 same ..) ⟨?_, of_nil⟩
    split
    · exact forall_mem_singleton.mpr ⟨same, trivial⟩
    · exact of_nil
  exact ⟨forall_mem_flatMap.mpr (forall_mem_map.mpr fun p mem => (each p mem).1),
    forall_mem_flatMap.mpr (forall_mem_map.mpr fun p mem => (each p mem).2)⟩

theorem reject (v : View x s) {r : Request} (same : r.subject = x) :
    (s.reject cfg r).Under x ∧ ∀ t, (s.reject cfg r).takeBack = some t → t.Under x := by
  have shown {b} (mem : b ∈ r.values.flatMap s.candidates) : b ∈ s.blocks :=
    have ⟨_, _, mem⟩ := mem_flatMap.mp mem
    (State.candidates_mem mem).1
  unfold State.reject
  extract_lets dropped facts filings
  have facts : ∀ fact ∈ facts, fact.Under x := forall_mem_map.mpr <| forall_mem_map.mpr fun b mem => by
    have ⟨mem, own⟩ := mem_filter.mp mem
    have := v.scope (shown mem) same
    have := v.subject (shown mem)
    exact ⟨show b.id.subject = x by grind, trivial⟩
  have filings : ∀ filing ∈ filings, filing.Under x := forall_mem_cons.mpr ⟨⟨same, trivial⟩, by
    split
    · exact forall_mem_singleton.mpr ⟨same, trivial⟩
    · exact of_nil⟩
  split
  · rename_i b _ _ only
    have scope := v.scope (shown (only ▸ mem_cons_self)) same
    refine ⟨⟨forall_mem_append.mpr ⟨facts, forall_mem_singleton.mpr ⟨scope, trivial⟩⟩, filings⟩, ?_⟩
    rintro _ ⟨⟩
    refine forall_mem_map.mpr fun a mem => ?_
    have ⟨mem, there⟩ := mem_filter.mp mem
    rw [v.subject mem, eq_of_beq (Bool.and_eq_true_iff.mp there).1, scope]
  · exact ⟨⟨facts, filings⟩, fun _ h => by cases h⟩

theorem meant (v : View x s) {id b} (h : s.meant id = some b) : b ∈ s.blocks ∧ b.place.subject = id.subject := by
  obtain ⟨named, found, rfl⟩ := Option.map_eq_some_iff.mp h
  have stored := mem_of_find?_eq_some found
  have own : named.place.subject = id.subject := by have := find?_some found; have := v.subject stored; grind
  generalize original : find? _ s.blocks = result
  cases result with
  | none => exact ⟨stored, own⟩
  | some a => exact ⟨mem_of_find?_eq_some original, by have := find?_some original; grind⟩

theorem revocationOf (v : View x s) {id t} (h : s.revocationOf id = some t) : t.Under id.subject := by
  obtain ⟨b, found, rfl⟩ := Option.map_eq_some_iff.mp h
  have := find?_some found
  have := v.subject (mem_of_find?_eq_some found)
  grind [TakeBack.Under]

theorem _root_.Witan.State.waiting_subject {n r} (h : s.waiting x n = some r) : r.subject = x := by
  have := find?_some h; grind

theorem decide {e : Event} (v : View e.subject s) : (s.decide cfg e).Under e.subject := by
  cases e <;> simp only [State.decide]
  case revoke | revokeSource | expire => exact Change.nothing_under
  case remember => exact ⟨forall_mem_cons.mpr ⟨⟨rfl, trivial⟩, forall_mem_singleton.mpr ⟨rfl, trivial⟩⟩, of_nil⟩
  case request =>
    split
    · exact ⟨forall_mem_cons.mpr ⟨⟨rfl, trivial⟩, forall_mem_singleton.mpr ⟨rfl, trivial⟩⟩, of_nil⟩
    · exact Change.nothing_under
  case «import» => exact ⟨of_nil, forall_mem_singleton.mpr ⟨rfl, of_nil⟩⟩
  case claim =>
    simp only [State.claim]
    (repeat' split) <;> first | exact Change.nothing_under | exact ⟨forall_mem_singleton.mpr ⟨rfl, trivial⟩, of_nil⟩
  case accept x n _ _ =>
    cases waiting : s.waiting x n
    · exact Change.nothing_under
    · exact v.accept (State.waiting_subject waiting) ..
  case reject x n =>
    cases waiting : s.waiting x n
    · exact Change.nothing_under
    · exact (v.reject (State.waiting_subject waiting)).1
  case confirm id _ =>
    cases meant : s.meant id
    · exact Change.nothing_under
    have ⟨stored, own⟩ := v.meant meant
    simp only [Option.elim, State.confirm, own]
    split
    · exact Change.nothing_under
    refine .and (v.grant stored own ..) ⟨of_nil, ?_⟩
    split
    · exact forall_mem_singleton.mpr ⟨(v.subject stored).trans own, trivial⟩
    · exact of_nil

end View

/-- The event accepts a flag or a forget whose target is wider than the request. -/
def Event.removesWider (s : State) : Event → Bool
  | .accept subject n .. => (s.waiting subject n).any fun r => r.key.kind.target?.any (·.subject != subject)
  | _ => false

theorem View.decide_takeBack {cfg s t} {e : Event} (v : View e.subject s) (own : e.removesWider s = false)
    (h : (s.decide cfg e).takeBack = some t) : t.Under e.subject := by
  cases e <;> simp only [State.decide] at h
  case remember | «import» | request => cases h
  case revoke => exact v.revocationOf h
  case expire => cases h; rfl
  case revokeSource _ scope => cases h; cases scope <;> rfl
  case claim => obtain ⟨_, ⟨⟩⟩ := Option.ite_none_right_eq_some.mp h; rfl
  case confirm id _ =>
    cases meant : s.meant id <;> simp only [meant, Option.elim, State.confirm] at h
    all_goals (try split at h) <;> cases h
  case reject x n =>
    cases waiting : s.waiting x n <;> rw [waiting] at h
    · cases h
    · exact (v.reject (State.waiting_subject waiting)).2 t h
  case accept x n _ _ =>
    cases waiting : s.waiting x n <;> simp only [waiting, Option.elim, State.accept] at h
    · cases h
    simp only [Event.removesWider, waiting, Option.any_some] at own
    split at h
    · cases h
    split at h
    · have := v.revocationOf h; simp_all [Kind.target?, Event.subject]
    · cases h; simp_all [Kind.target?, Event.subject, TakeBack.Under]
    · cases h

/-! ### Operations -/

namespace View
variable {cfg : Setup} {s : State} {c : Conversation} (v : View c.place.subject s)

theorem capture {blocks : List Block} (h : ∀ b ∈ blocks, (Filing.kept b).Under c.place.subject) :
    (s.capture c blocks).Under c.place.subject :=
  ⟨forall_mem_singleton.mpr ⟨rfl, trivial⟩, forall_mem_append.mpr ⟨forall_mem_map.mpr h, forall_mem_singleton.mpr ⟨rfl, trivial⟩⟩⟩

theorem see {blocks : List Released} (h : ∀ b ∈ blocks, sees c.place.subject b.id.subject) : Change.Under c.place.subject { facts := c.see blocks } :=
  ⟨forall_mem_map.mpr fun b mem => ⟨rfl, h b mem⟩, of_nil⟩

theorem deliver {output skip} : (s.deliver c output (s.quarantine.nextId c.place.subject skip)).Under c.place.subject := by
  unfold State.deliver
  split
  · exact ⟨forall_mem_singleton.mpr ⟨rfl, trivial⟩, forall_mem_singleton.mpr ⟨rfl, trivial⟩⟩
  split
  · exact Change.nothing_under
  · exact ⟨forall_mem_singleton.mpr ⟨rfl, sees_self _⟩, of_nil⟩

theorem askToRemove {kind target reason} (visible : sees c.place.subject target.subject) :
    ∀ filing ∈ s.askToRemove cfg c kind target reason, filing.Under c.place.subject := by
  simp only [State.askToRemove]
  split
  · exact of_nil
  · exact forall_mem_cons.mpr ⟨⟨rfl, of_nil⟩, forall_mem_singleton.mpr
      ⟨rfl, forall_mem_cons.mpr ⟨visible, forall_mem_singleton.mpr (sees_self _)⟩⟩⟩

/-- A handle's blocks are visible, and a literal is the conversation's own. -/
def _root_.Witan.Want.Under (x : Nat) (w : Want) : Prop :=
  ∀ b ∈ w.options, if w.byHandle then sees x b.id.subject else (Filing.kept b).Under x

theorem values {p : Attempt} {skip wants} (h : ∀ w ∈ wants, Want.Under p.place.subject w) :
    ∀ id ∈ (p.values cfg s skip wants).flatMap (·.candidates), sees p.place.subject id.subject := by
  induction wants generalizing skip with
  | nil => exact of_nil
  | cons w rest ih =>
    have ⟨first, others⟩ := forall_mem_cons.mp h
    unfold Attempt.values
    split
    · exact forall_mem_append.mpr ⟨forall_mem_map.mpr fun b mem => (if_pos ‹_›).mp (first b (mem_filter.mp mem).1), ih others⟩
    · exact forall_mem_cons.mpr ⟨sees_self _, ih others⟩

include v

theorem seenBy : ∀ id ∈ s.memory.seenBy c, sees c.place.subject id.subject := forall_mem_map.mpr fun row mem =>
  have ⟨mem, own⟩ := mem_filter.mp mem
  eq_of_beq own ▸ v.wellScoped.memory.seen row mem

theorem behind {n} : ∀ b ∈ s.behind c n, sees c.place.subject b.id.subject :=
  fun b mem => v.visible b (State.find_mem (mem_filter.mp mem).1).1

theorem submit {kind tool wants} (h : ∀ w ∈ wants, Want.Under c.place.subject w) :
    ∀ filing ∈ Attempt.submit cfg s ⟨kind, c, tool, wants⟩, filing.Under c.place.subject := by
  unfold Attempt.submit
  extract_lets unsettled values literals ungated parents
  have asked w (mem : w ∈ unsettled) := h w (mem_filter.mp (mem_filter.mp mem).1).1
  have shown : ∀ id ∈ values.flatMap (·.candidates), sees c.place.subject id.subject := View.values (p := ⟨kind, c, tool, wants⟩) asked
  refine forall_mem_append.mpr ⟨forall_mem_map.mpr (forall_mem_flatMap.mpr fun w mem b option => ?_), ?_⟩
  · have ⟨mem, literal⟩ := mem_filter.mp mem
    exact (if_neg (by simpa using literal)).mp (asked w mem b option)
  split
  · exact forall_mem_singleton.mpr ⟨rfl, shown⟩
  refine forall_mem_cons.mpr ⟨⟨rfl, ?_⟩, forall_mem_singleton.mpr ⟨rfl, forall_mem_cons.mpr ⟨sees_self _, ?whole⟩⟩⟩
  case whole =>
    refine forall_mem_flatMap.mpr (forall_mem_append.mpr ⟨forall_mem_flatMap.mp shown, ?_⟩)
    split
    · exact forall_mem_singleton.mpr (forall_mem_singleton.mpr (sees_self _))
    · exact of_nil
  refine forall_mem_append.mpr ⟨forall_mem_append.mpr ⟨forall_mem_append.mpr ⟨forall_mem_map.mpr ?_, forall_mem_map.mpr ?_⟩, shown⟩, of_nil⟩
  · refine forall_mem_flatMap.mpr fun w mem b option => ?_
    have ⟨mem, handle⟩ := mem_filter.mp mem
    exact (if_pos (Bool.and_eq_true_iff.mp handle).1).mp (h w mem b (mem_of_mem_take option))
  · intro _ mem
    obtain ⟨_, mem, rests⟩ := mem_filterMap.mp mem
    obtain ⟨_, _, unasked⟩ := mem_filterMap.mp mem
    obtain ⟨_, rfl, relies⟩ := Attempt.pass_basis (Option.or_eq_some_iff.mpr (.inl unasked)) rests
    exact v.relies relies

theorem attempt {kind tool wants granted} (h : ∀ w ∈ wants, Want.Under c.place.subject w)
    (after : ∀ passes, (∀ b ∈ bases passes, sees c.place.subject b.id.subject) → (granted passes : Outcome).Under c.place.subject) :
    (s.attempt cfg ⟨kind, c, tool, wants⟩ granted).Under c.place.subject := by
  have filed : ∀ filing ∈ Attempt.filed cfg s ⟨kind, c, tool, wants⟩, filing.Under c.place.subject := by
    unfold Attempt.filed
    (repeat' split) <;> first | exact v.submit h | exact forall_mem_map.mpr fun _ _ => ⟨rfl, trivial⟩ | exact of_nil
  unfold State.attempt
  split
  · rename_i passes answer
    have := after passes fun _ mem => by
      obtain ⟨_, rfl, relies⟩ := Attempt.answer_bases answer mem
      exact v.relies relies
    exact ⟨this.1, forall_mem_append.mpr ⟨filed, this.2⟩⟩
  · exact ⟨of_nil, filed⟩

theorem compose {kind text use doubted} : (s.compose cfg c kind text use doubted).Under c.place.subject := by
  simp only [State.compose]
  generalize (if kind = Kind.note then s.memory.precedent cfg c .read text else none) = precedent
  split
  · exact ⟨forall_mem_singleton.mpr ⟨rfl, v.seenBy⟩, of_nil⟩
  split
  · exact Change.nothing_under
  split
  · exact Change.nothing_under
  · exact ⟨forall_mem_singleton.mpr ⟨rfl, v.seenBy⟩, forall_mem_singleton.mpr ⟨rfl, forall_mem_singleton.mpr (sees_self _)⟩⟩

theorem findings {w : World} {task given} :
    ∀ b ∈ w.findings c.place.subject task (s.evidence w c given), (Filing.kept b).Under c.place.subject := by
  unfold World.findings
  extract_lets found
  intro b mem
  obtain ⟨group, chosen, mem⟩ := mem_flatten.mp (mem_of_mem_take mem)
  have : group ∈ found := by split at chosen; exact chosen; exact (mem_filter.mp (mem_of_mem_take chosen)).1
  obtain ⟨_, _, rfl⟩ := mem_map.mp this
  obtain ⟨_, _, rfl⟩ := mem_map.mp mem
  exact ⟨rfl, forall_mem_append.mpr ⟨forall_mem_map.mpr fun a mem => v.visible a (State.evidence_mem (mem_filter.mp mem).1).1, of_nil⟩⟩

theorem perform {w doubted op} : (s.perform cfg w c doubted op).Under c.place.subject := by
  unfold State.perform
  split
  · exact Change.nothing_under
  cases op with
  | write | propose => exact v.compose
  | display => exact Change.nothing_under
  | derive => exact capture v.findings
  | search =>
    refine see fun _ mem => ?_
    obtain ⟨_, _, hit⟩ := mem_filterMap.mp mem
    obtain ⟨b, found, rfl⟩ := Option.map_eq_some_iff.mp hit
    exact v.shows (Memory.readable_shows (mem_of_find?_eq_some found))
  | recall =>
    simp only [State.recall, Option.orElse_eq_orElse, Option.orElse_eq_or]
    split
    · rename_i b found
      refine see (forall_mem_singleton.mpr ?_)
      rcases Option.or_eq_some_iff.mp found with found | ⟨_, found⟩
      · exact v.shows (Memory.lookUp_shows found)
      · exact v.visible b (State.find_mem (mem_filter.mp (mem_of_head? (Option.ite_none_left_eq_some.mp found).2)).1).1
    · exact ⟨forall_mem_singleton.mpr ⟨rfl, trivial⟩, forall_mem_singleton.mpr ⟨rfl, trivial⟩⟩
  | flag id =>
    simp only [State.flag]
    cases found : s.memory.lookUp cfg c id
    · exact Change.nothing_under
    · exact ⟨of_nil, askToRemove (v.shows (Memory.lookUp_shows found))⟩
  | forget =>
    simp only [State.forget]
    (repeat' split) <;> first | exact Change.nothing_under | skip
    exact ⟨of_nil, askToRemove (v.visible _ (mem_append_left _ (mem_of_find?_eq_some ‹_›)))⟩
  | confirm => exact v.attempt (forall_mem_singleton.mpr v.behind) fun _ => see
  | call =>
    refine v.attempt (forall_mem_map.mpr fun ⟨⟨_, argument, _⟩, _⟩ _ => ?_) fun _ _ => ?_
    · cases argument with
      | handle => exact v.behind
      | literal => exact forall_mem_singleton.mpr ⟨rfl, v.seenBy⟩
    exact ⟨forall_mem_append.mpr ⟨forall_mem_map.mpr fun _ _ => ⟨rfl, trivial⟩, deliver.1⟩, forall_mem_append.mpr ⟨forall_mem_map.mpr <|
      forall_mem_append.mpr ⟨forall_mem_map.mpr fun _ _ => ⟨rfl, v.seenBy⟩, forall_mem_singleton.mpr ⟨rfl, of_nil⟩⟩, deliver.2⟩⟩

theorem perform_takeBack {w doubted op t} (h : (s.perform cfg w c doubted op).takeBack = some t) : t.Under c.place.subject := by
  obtain ⟨_, note, found, own, rfl⟩ := Witan.perform_takeBack h
  exact own ▸ v.subject (mem_append_left _ (mem_of_find?_eq_some found))

end View

theorem State.Scoped.plan {s : State} (h : s.Scoped) (cfg) : ∀ step : Step, (step.plan cfg s).Under step.subject
  | .event _ => (h.view _).decide
  | .act .. => (h.view _).perform

theorem after_scoped (cfg) : ∀ steps, (State.after cfg {} steps).Scoped
  | [] => ⟨⟨of_nil, of_nil⟩, of_nil, of_nil, of_nil⟩
  | step :: earlier => by
    have decided := (after_scoped cfg earlier).apply ((after_scoped cfg earlier).plan cfg step).scoped
    rw [State.after, State.step, State.carryOut, State.effects, State.apply_and]
    exact decided.apply (decided.takeBack _)

end Witan
