import Witan.Model.TakeBack

/-! What the owner's profiles, lists and latest request allow: the model of `decide/task.go`. -/
namespace Witan

namespace Setup
variable (cfg : Setup)

def isTarget (tool parameter : Nat) : Bool := ((cfg.profile tool).targets.lookup parameter).isSome

def isContent (tool parameter : Nat) : Bool := !cfg.isTarget tool parameter && parameter ∈ (cfg.profile tool).content

/-- Every value of the parameter needs authority or a decision. -/
def gates (tool parameter : Nat) : Bool :=
  cfg.isTarget tool parameter || !cfg.isContent tool parameter && cfg.sensitive (.tool tool parameter)

/-- A request names a value for a tool. A mere mention counts only if it lists that tool. -/
def names (brief : Brief) (tool : Nat) (text : Text) : Bool :=
  cfg.naming brief.words text == .named || cfg.naming brief.words text == .mentioned && brief.lists tool

def sum (texts : List Text) : Nat := (texts.map fun text => (cfg.amount text).getD 0).sum

end Setup

namespace Memory
variable (cfg : Setup) (m : Memory) (c : Conversation)

/-- The conversation's latest request, and the block that holds its words. -/
def latest : Option (Brief × Ref) := (m.briefs.find? (·.1 == c)).map (·.2)

/-- The same, unless its words were taken back. It then still narrows, but gives nothing. -/
def brief : Option (Brief × Block) := (m.latest c).bind fun (brief, id) =>
  (m.blocks.find? fun b => b.id == id && b.status == .active && !b.isNote).map (brief, ·)

/-- What the task has sent for a use, on any authority. -/
def sent (use : Use) : List Text := m.entries.filterMap fun
  | (holder, .sent u text) => if holder = c ∧ u = use then some text else none
  | _ => none

/-- The block made when a person accepted the text for this use and this task. -/
def permit (use : Use) (text : Text) : Option Block :=
  let grant := m.entries.findSome? fun
    | (holder, .permitted u t id) => if holder = c ∧ u = use ∧ t = text then some id else none
    | _ => none
  grant.bind fun id => m.blocks.find? fun b => b.id == id && b.grants use

/-- A list's entry. Only one that the owner typed outweighs this peer's signed objection. -/
def listed (list : Nat) (use : Use) (text : Text) : Option Block :=
  let entries := m.blocks.filter fun b =>
    b.text == text && b.place.space ∈ c.spaces && m.trusts (.list list) b && !b.uses.any (m.suspends b)
  lowest (cfg.preference c) (entries.filter (·.label == .typed)) <|>
    if m.objects text [use] then none else lowest (cfg.preference c) entries

end Memory

/-- The conversation has read a private tool's output, or something made from it, in any task. -/
def State.readPrivate (cfg : Setup) (s : State) (c : Conversation) : Bool :=
  let outputs := s.blocks.filter fun b => b.source.any fun | .tool tool => (cfg.profile tool).isPrivate | _ => false
  let made := affected s.derivations (outputs.map (·.id))
  (s.memory.seenBy c).any (· ∈ made)

end Witan
