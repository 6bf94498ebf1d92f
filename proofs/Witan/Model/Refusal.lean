import Witan.Model.Block

/-! The noes that stand against a text or a call, each in one scope. -/
namespace Witan

/-- `lifted` is the exception that a person's accept makes to a wider no. -/
inductive How | rejected | revoked | lifted
  deriving DecidableEq

structure Refusal (α : Type) where
  what : α
  place : Place
  /-- None is every use. -/
  use : Option Use
  how : How
  deriving DecidableEq

variable {α : Type} [DecidableEq α]

def Refusal.concerns (no : Refusal α) (use : Option Use) : Bool := no.use == none || no.use == use

/-- The no that keeps any of `whats` out of a place for a use. The narrowest scope has the last word. -/
def standing (rows : List (Refusal α)) (whats : List α) (place : Place) (use : Option Use) : Option (Refusal α) :=
  let covering := whats.flatMap fun what =>
    (rows.filter (·.place.covers place)).filter fun no => no.what == what && no.concerns use
  let own := covering.filter (·.place == place)
  let narrowest := if own.isEmpty then covering else own
  (narrowest.reverse.find? (·.use == none) <|> narrowest.head?).filter (·.how != .lifted)

/-- A no also ends the exceptions that were made within its scope. -/
def refuse (rows : List (Refusal α)) (no : Refusal α) : List (Refusal α) :=
  rows.filter (fun old => !(no.place.covers old.place && old.what == no.what &&
    (old.place == no.place && old.use == no.use || old.how == .lifted && no.concerns old.use))) ++ [no]

/-- Ends the noes in one scope. A wider no stays, with an exception for that scope. -/
def lift (rows : List (Refusal α)) (what : α) (place : Place) (uses : List (Option Use)) : List (Refusal α) :=
  let left := rows.filter fun no => !(no.place == place && no.what == what && uses.any no.concerns)
  left ++ (uses.filter fun use => (standing left [what] place use).isSome).map (⟨what, place, ·, .lifted⟩)

end Witan
