import Witan.Model.Run
import Witan.Model.Quorum

/-! How a trace spells steps and their results. `tie/doc.go` describes the format. -/
namespace Driver
open Witan

def numberAfter (start : String) (word : String) : Option Nat := (word.dropPrefix? start).bind (·.toNat?)

def pair (separator word : String) : Option (Nat × Nat) :=
  match word.splitOn separator with
  | [a, b] => do pure (← a.toNat?, ← b.toNat?)
  | _ => none

/-- A subject, and a number that counts within it. -/
def numbered (letter word : String) : Option (Nat × Nat) := (word.dropPrefix? letter).bind (pair "." ·.toString)

def ref (word : String) : Option Ref :=
  Ref.known.uncurry <$> numbered "k" word <|> Ref.hidden.uncurry <$> numbered "q" word <|> .claim <$> numberAfter "c" word

def use (word : String) : Option Use :=
  if word = "read" then some .read else .list <$> numberAfter "l" word <|> (pair "." word).map fun (t, p) => .tool t p

def place (word : String) : Option Place := (pair "/" word).map fun (space, subject) => ⟨space, subject⟩

def handle := numberAfter "h"

def source (word : String) : Option Source :=
  [("owner", .owner), ("front-end:f", .frontEnd)].lookup word <|> .agent <$> numberAfter "agent:a" word
    <|> .tool <$> numberAfter "tool:t" word <|> .file <$> numberAfter "file" word

def argument (word : String) : Option (Nat × Argument) :=
  match word.splitOn "=" with
  | [parameter, value] => do pure (← parameter.toNat?, ← .handle <$> handle value <|> .literal <$> value.toNat?)
  | _ => none

def event (conversations : List Conversation) : List String → Option Event
  | "remember" :: text :: at_ :: _life :: uses => do pure (.remember (← text.toNat?) (← uses.mapM use) (← place at_))
  | ["import", text, at_, _life, file] => do pure (.import (← numberAfter "file" file) (← text.toNat?) (← place at_))
  | "request" :: sender :: who :: words :: tools => do
    let tools ← if tools = ["any"] then pure none else some <$> tools.mapM (·.toNat?)
    pure (.request (← source sender) (← conversations[← numberAfter "p" who]?) ⟨← words.toNat?, tools⟩)
  | "accept" :: request :: words => do
    let reach := words.head?.bind ([("once", Reach.once), ("task", .task), ("always", .always)].lookup ·)
    let picks ← (if reach.isSome then words.tail else words).mapM ref
    pure (Event.accept.uncurry (← numbered "r" request) picks (reach.getD .plain))
  | ["reject", request] => Event.reject.uncurry <$> numbered "r" request
  | ["approve", block, for_] => do pure (.confirm (← ref block) (← use for_))
  | ["revoke", target] => .revoke <$> ref target <|> (.revokeSource · none) <$> source target
  | ["revoke", target, at_] => do pure (.revokeSource (← source target) (some (← place at_)))
  | ["expire", block] => .expire <$> ref block
  | ["claim", id, text, for_, release, own] => do
    pure <| .claim {
      id := ← numberAfter "c" id, text := ← text.toNat?, use := ← use for_
      release := ← [("withheld", .withheld), ("released", .released), ("disputed", .disputed), ("evicted", .evicted)].lookup release
      own := ← [("silent", .silent), ("accepted", .accepted), ("objected", .objected)].lookup own }
  | _ => none

/-- An operation, with what the reader finds or the tool returns. -/
def op : List String → Option (Op × List Text)
  | ["write", text] => do pure (.write (← text.toNat?), [])
  | ["propose", text, for_] => do pure (.propose (← text.toNat?) (← use for_), [])
  | ["recall", id] => do pure (.recall (← ref id), [])
  | ["search", word] => do pure (.search (← word.toNat?), [])
  | ["flag", id, reason] => do pure (.flag (← ref id) (← reason.toNat?), [])
  | ["forget", id] => do pure (.forget (← ref id), [])
  | ["display", h] => do pure (.display (← handle h), [])
  | ["confirm", h, for_] => do pure (.confirm (← handle h) (← use for_), [])
  | "call" :: tool :: _ending :: output :: arguments => do
    pure (.call (← tool.toNat?) (← arguments.mapM argument), [← output.toNat?])
  | task :: given :: found => do
    let evidence ← .handle <$> handle given <|> .query <$> given.toNat?
    pure (.derive (← ["fill", "crystallize", "each"].idxOf? task) evidence, ← found.mapM (·.toNat?))
  | _ => none

def rule : List String → Option Quorum.Rule
  | ["margin", n, w, e, k] => do pure (.margin ⟨← n.toNat?, ← w.toNat?, ← e.toNat?, ← k.toNat?⟩)
  | ["panel", n, k, m] => do pure (.panel ⟨← n.toNat?, ← k.toNat?, ← m.toNat?⟩)
  | _ => none

def kinds : List (String × Quorum.Kind) := [("a", .accept), ("r", .reject), ("d", .dispute), ("w", .withdraw)]

def verdict (word : String) : Option Quorum.Verdict :=
  kinds.findSome? fun (letter, kind) => (pair letter word).map fun (voter, time) => ⟨time, voter, kind⟩

instance : ToString Quorum.Verdict where
  toString v := s!"{v.voter}{(kinds.map (·.1))[v.kind.rank]!}{v.time}"

instance : ToString Quorum.Status where
  toString | .candidate => "candidate" | .confirmed => "confirmed" | .disputed => "disputed" | .evicted => "evicted"

instance : ToString Ref where
  toString | .known subject n => s!"k{subject}.{n}" | .hidden subject n => s!"q{subject}.{n}" | .claim n => s!"c{n}"

instance : ToString Use where
  toString | .read => "read" | .tool t p => s!"{t}.{p}" | .list n => s!"l{n}" | .call t => s!"{t}"

instance : ToString Label where
  toString
    | .untrusted => "untrusted" | .typed => "typed" | .confirmed => "confirmed"
    | .composed => "composed" | .community => "community"

instance : ToString Status where
  toString
    | .quarantined => "quarantined" | .held => "held" | .active => "active"
    | .accepted => "accepted" | .rejected => "rejected" | .invalid => "invalid"

instance : ToString Released where
  toString b := s!"{b.id}:{b.label}:{b.text}"

instance : ToString Leave where
  toString
    | .request b => s!"request:{b.id}" | .list b => s!"list:{b.id}" | .task b => s!"task:{b.id}"
    | .precedent b | .retry b => toString b.id
    | .rule => "rule" | .max => "max"

def spaced (words : List String) : String := " ".intercalate words

instance : ToString Reply where
  toString
    | .ack id => spaced ("ack" :: id.toList.map toString)
    | .handle n => s!"handle h{n}"
    | .fail => "fail" | .reject => "reject" | .pending => "pending"
    | .accept blocks => spaced ("accept" :: blocks.map toString)
    | .output text => s!"output {text.elim "withheld" toString}"
    | .blocks blocks => spaced ("blocks" :: blocks.map toString)

def set {α} [ToString α] (items : List α) : String := s!"({spaced (items.map toString).eraseDups.mergeSort})"

end Driver
