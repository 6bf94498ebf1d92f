import Witan.Proofs.Steps

/-! Theorems 1 and 2 are stated over the transcript, so they would say little if anything at all could get into it. -/
namespace Witan
open List

/-- The act itself gives this text for this use. A reviewer's must be a candidate of a waiting request. -/
def Event.Vouches (cfg : Setup) (s : State) (text : Text) (use : Use) : Event → Prop
  | .remember t uses _ => t = text ∧ use ∈ Use.read :: uses
  | .accept subject n picks => ∃ r, (s.view subject).waiting subject n = some r ∧ ∃ v ∈ r.values,
      ∃ b, (s.view subject).picked cfg r picks v = some (v, b) ∧ b.text = text ∧ use ∈ r.key.kind.uses v.use
  | .confirm id u => ∃ b, (s.view id.subject).meant id = some b ∧ b.text = text ∧ use ∈ Kind.confirm.uses u
  | .claim c => (Fact.claimed c).Vouches cfg text use
  | _ => False

/-- An event writes no note, and vouches for nothing but what `given` allows. -/
def Fact.Limited (cfg : Setup) (given : Text → Use → Prop) (fact : Fact) : Prop :=
  ¬ fact matches .wrote .. ∧ ∀ text use, fact.Vouches cfg text use → given text use

theorem Block.grant_facts {cfg key use copy} {b : Block} {given : Text → Use → Prop} (h : ∀ u ∈ key.kind.uses use, given b.text u) :
    ∀ fact ∈ (b.grant cfg key use copy).facts, fact.Limited cfg given := by
  simp only [grant, Change.and, marking]
  (repeat' split) <;> simpa [Fact.Limited, Fact.Vouches] using fun _ u same => same ▸ h u

theorem event_facts {cfg : Setup} {s : State} {e : Event} {fact} (mem : fact ∈ (s.effects (s.plan cfg e)).facts) :
    fact.Limited cfg fun text use => e.Vouches cfg s text use := by
  replace mem := (mem_append.mp mem).symm
  rcases mem with mem | mem
  · have := State.takeBack_facts mem
    cases fact <;> simp_all [Fact.TakesBack, Fact.Limited, Fact.Vouches]
  cases e <;> simp only [State.plan, State.decide, Event.subject] at mem
  case «import» | revoke | revokeSource | expire => cases mem
  case remember => grind [Fact.Limited, Fact.Vouches, Event.Vouches]
  case claim => simp only [State.claim] at mem; (repeat' split at mem) <;> grind [Fact.Limited, Fact.Vouches, Event.Vouches]
  case reject subject n =>
    cases waiting : (s.view subject).waiting subject n <;> simp only [waiting, Option.elim, State.reject] at mem
    · cases mem
    split at mem <;> simp only [mem_append, mem_map, mem_singleton] at mem <;> grind [Fact.Limited, Fact.Vouches]
  case confirm id use =>
    cases meant : (s.view id.subject).meant id <;> simp only [meant, Option.elim, State.confirm] at mem
    · cases mem
    split at mem
    · cases mem
    exact Block.grant_facts (fun _ h => ⟨_, meant, rfl, h⟩) _ ((mem_append.mp mem).resolve_right not_mem_nil)
  case accept subject n picks =>
    cases waiting : (s.view subject).waiting subject n <;> simp only [waiting, Option.elim, State.accept] at mem
    · cases mem
    split at mem
    · cases mem
    split at mem
    · cases mem
    · cases mem
    simp only [Change.and, Change.all, nil_append, mem_flatMap, mem_map] at mem
    obtain ⟨_, ⟨⟨⟨v, b⟩, _⟩, picked, rfl⟩, mem⟩ := mem
    obtain ⟨_, value, picked⟩ := mem_filterMap.mp (fst_mem_of_mem_zipIdx picked)
    cases (State.picked_mem picked).1
    exact Block.grant_facts (fun _ h => ⟨_, waiting, _, value, b, picked, rfl, h⟩) _ mem

/-- A fact that satisfies theorem 1 comes only from such an act: never from an import, a reject, a revocation or an expiry. -/
theorem only_a_decision_vouches {cfg : Setup} {s : State} {fact : Fact} {text use} {e : Event}
    (vouches : fact.Vouches cfg text use) (mem : fact ∈ (s.effects (s.plan cfg e)).facts) : e.Vouches cfg s text use :=
  (event_facts mem).2 _ _ vouches

/-- An accept puts no text into the transcript, or a reply, but one that memory already holds for that use. -/
theorem an_accept_gives_only_trusted_text {cfg : Setup} (checked : cfg.checksUse) {s : State} {p : Attempt} {passes use given}
    (h : p.answer cfg s = .accept passes) (mem : (use, given) ∈ passes) : ∃ b, b.released = given ∧ s.memory.Backs cfg use b := by
  obtain ⟨_, _, b, pass, rfl, same⟩ := Attempt.answer_passes h mem
  exact ⟨b, same, Attempt.pass_backs checked pass⟩

end Witan
