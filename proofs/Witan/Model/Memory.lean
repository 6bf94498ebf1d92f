import Witan.Model.Profile
import Witan.Model.Refusal

/-! The half of a peer that holds no unjudged content, and the checks that it makes at use time. -/
namespace Witan

/-- What a peer is set up with. Every function is arbitrary. -/
structure Setup where
  /-- Whether a parameter that is neither a target nor content needs a decision. -/
  sensitive : Use → Bool := fun _ => true
  profile : (tool : Nat) → Profile := fun _ => {}
  /-- These five stand for the matching of text and paths, of which the model knows nothing more. -/
  naming : (words value : Text) → Naming := fun _ _ => .unnamed
  links : (content : Text) → List Text := fun _ => []
  rule : Nat → Text → Bool := fun _ _ => false
  amount : Text → Option Nat := fun _ => none
  protects : (tool : Nat) → Text → Bool := fun _ _ => false
  /-- Policy: may this text be put to a reviewer for this use at all? -/
  mayReview : Use → Text → Bool := fun _ _ => true
  /-- Policy: does an accept cover later uses? -/
  reusable : Use → Bool := fun _ => true
  /-- Policy: may a released claim stand in for a decision? -/
  trustsCommunity : Use → Bool := (· == .read)
  /-- These choose among blocks that would serve equally: the lowest. The second is for precedents. -/
  order : Block → Nat := fun _ => 0
  preference : Conversation → Block → Nat := fun _ _ => 0
  /-- Ranks what a planner may read against a query. -/
  rank : Nat → List Block → List Ref := fun _ blocks => blocks.map (·.id)
  /-- Two checks that the counter-examples take out. -/
  checksUse : Bool := true
  checksLabel : Bool := true

/-- The sources that the owner's profile lists for a target. -/
def Setup.sources (cfg : Setup) : Use → List Authority
  | .tool tool parameter => ((cfg.profile tool).targets.lookup parameter).getD []
  | _ => []

def hasMax (sources : List Authority) : Bool := sources.any (· matches .max _)

/-- The use is a target with a maximum. A verdict on such a value is only ever about its call. -/
def Setup.isAmount (cfg : Setup) (use : Use) : Bool := hasMax (cfg.sources use)

/-- What an accept added to a list fills a parameter only through that list. -/
def Block.needsList (b : Block) (use : Use) : Bool := b.label == .confirmed && (use matches .tool ..) && b.uses.any (· matches .list _)

/-- An earlier accept covers a later use. -/
def Setup.reuses (cfg : Setup) (use : Use) (b : Block) : Bool := cfg.reusable use && !cfg.isAmount use && !b.needsList use

def lowest (order : Block → Nat) (blocks : List Block) : Option Block :=
  blocks.find? fun b => blocks.all (order b ≤ order ·)

inductive Standing | silent | accepted | objected
  deriving DecidableEq

/-- `withheld` is a candidate, or a confirmed claim that a guard holds back. -/
inductive Release | withheld | released | disputed | evicted
  deriving DecidableEq

structure Claim where
  id : Nat
  text : Text
  use : Use
  release : Release
  /-- This peer's own standing on it. -/
  own : Standing
  deriving DecidableEq

def Claim.stands (c : Claim) : Bool := c.release == .released && c.own != .objected

def Claim.block (c : Claim) : Block :=
  { id := .claim c.id, label := .community, text := c.text, place := {}, status := .active, uses := [c.use] }

structure Memory where
  /-- Typed and confirmed blocks, and notes. -/
  blocks : List Block := []
  /-- The claims that are released, or on which this peer has a standing. -/
  claims : List Claim := []
  refusals : List (Refusal Text) := []
  seen : List (Conversation × Ref) := []
  tainted : List Conversation := []
  /-- Who was given each handle, and nothing of what it stands for. -/
  handles : List (Conversation × Nat) := []
  /-- Each conversation's requests, the latest first, and the entries of its current task. -/
  briefs : List (Conversation × Brief × Ref) := []
  entries : List (Conversation × Entry) := []

/-- All that can change a `Memory`. A planner's operations make only the last four, and mark what it forgets. -/
inductive Fact
  | typed (text : Text) (uses : List Use) (place : Place) (source : Source)
  /-- `parent` is empty if what was accepted is in quarantine. -/
  | accepted (text : Text) (uses : List Use) (place : Place) (singleUse : Bool) (parent : List Ref)
  | refused (no : Refusal Text)
  | lifted (text : Text) (place : Place) (uses : List Use)
  | claimed (claim : Claim)
  | dropped (claim : Nat)
  | marked (mark : Mark) (id : Ref)
  /-- The conversation had read something that is now revoked or evicted. -/
  | tainted (conversation : Conversation)
  | began (conversation : Conversation) (brief : Brief) (words : Ref)
  | noted (conversation : Conversation) (entry : Entry)
  | wrote (author : Conversation) (text : Text) (status : Status) (seen : List Ref)
  | saw (reader : Conversation) (id : Ref)
  | gave (holder : Conversation) (handle : Nat)
  deriving DecidableEq

/-- The block that a fact stores. -/
def Fact.block? : Fact → Option Block
  | .typed text uses place source => some { label := .typed, text, uses, place, status := .active, source }
  | .accepted text uses place singleUse parents =>
    some { label := .confirmed, text, uses, place, status := .active, singleUse, parents }
  | .wrote c text status seen => some {
      label := .composed, text, place := c.place, status, uses := if status = .active then [.read] else []
      author := some c, source := some (.agent c.agent), seen }
  | _ => none

namespace Memory
variable (cfg : Setup) (m : Memory)

def learn (fact : Fact) : Memory :=
  match fact with
  | .typed .. | .accepted .. | .wrote .. => { m with blocks := fact.block?.elim m.blocks (store .known m.blocks) }
  | .refused no => { m with refusals := refuse m.refusals no }
  | .lifted text place uses => { m with refusals := lift m.refusals text place (uses.map some) }
  | .claimed c => { m with claims := c :: m.claims.filter (·.id != c.id) }
  | .dropped id => { m with claims := m.claims.filter (·.id != id) }
  | .marked mark id => { m with blocks := markAll mark [id] m.blocks }
  | .tainted c => { m with tainted := c :: m.tainted }
  | .began c brief words => { m with briefs := (c, brief, words) :: m.briefs, entries := m.entries.filter (·.1 != c) }
  | .noted c entry => { m with entries := (c, entry) :: m.entries }
  | .saw c id => { m with seen := (c, id) :: m.seen }
  | .gave c handle => { m with handles := (c, handle) :: m.handles }

/-- The rows of some subjects, and the community's. -/
def only (keep : Nat → Bool) : Memory where
  blocks := m.blocks.filter (keep ·.id.subject)
  claims := m.claims
  refusals := m.refusals.filter (keep ·.place.subject)
  seen := m.seen.filter (keep ·.1.place.subject)
  tainted := m.tainted.filter (keep ·.place.subject)
  handles := m.handles.filter (keep ·.1.place.subject)
  briefs := m.briefs.filter (keep ·.1.place.subject)
  entries := m.entries.filter (keep ·.1.place.subject)

def signed (text : Text) (use : Use) : List Claim :=
  m.claims.filter fun c => c.text == text && c.use == use && c.own != .silent

def objects (text : Text) (uses : List Use) : Bool :=
  uses.any fun use => !(m.signed text use).isEmpty && (m.signed text use).all (·.own == .objected)

/-- This peer's own accept is suspended while every claim that it signed for it has gone wrong. -/
def suspends (b : Block) (use : Use) : Bool :=
  b.label != .typed && !(m.signed b.text use).isEmpty &&
    (m.signed b.text use).all fun c => c.own == .objected || c.release == .disputed || c.release == .evicted

def trusts (use : Use) (b : Block) : Bool := b.grants use && !b.singleUse && !m.suspends b use

def refuses (text : Text) (place : Place) (uses : List Use) : Bool :=
  uses.any fun use => (standing m.refusals [text] place (some use)).isSome

/-- Some scope that `place` covers has refused to read the text. No other check looks into a narrower scope. -/
def refusedWithin (text : Text) (place : Place) : Bool :=
  m.refusals.any fun no => no.what == text && place.covers no.place && no.how != .lifted && no.concerns (some .read)

/-- The claims that may stand in for a decision on a use. -/
def vouched (use : Use) : List Claim := m.claims.filter fun c => c.use == use && c.stands && cfg.trustsCommunity use

/-- This peer's signed accept outweighs its own earlier reject, but no subject's, and no revocation. -/
def admits (c : Conversation) (claim : Claim) : Bool :=
  c.spaces.all fun space => (standing m.refusals [claim.text] ⟨space, c.place.subject⟩ (some .read)).all fun no =>
    claim.own == .accepted && no.how == .rejected && no.place.subject == 0

/-- All that a conversation may read: what is trusted, its own waiting notes, and released claims. -/
def readable (c : Conversation) : List Block :=
  m.blocks.filter (fun b => b.place.space ∈ c.spaces && m.trusts .read b || b.author == some c && b.status == .quarantined)
    ++ ((m.vouched cfg .read).filter (m.admits c)).map (·.block)

def lookUp (c : Conversation) (id : Ref) : Option Block :=
  let accepted := m.blocks.any fun b => b.id == id && b.isNote && b.status == .active && b.place.space ∈ c.spaces
  (m.readable cfg c).find? (·.id == id) <|> lowest cfg.order ((m.readable cfg c).filter fun b => accepted && id ∈ b.parents)

/-- What the owner typed or, unless this peer has objected, an earlier accept or the community's word. -/
def precedent (c : Conversation) (use : Use) (text : Text) : Option Block :=
  let earlier := m.blocks.filter fun b =>
    b.text == text && b.place.space ∈ c.spaces && m.trusts (if cfg.checksUse then use else .read) b
  lowest (cfg.preference c) (earlier.filter (·.label == .typed)) <|>
    if m.objects text [use] then none else
      lowest (cfg.preference c) (earlier.filter fun b => b.label == .confirmed && cfg.reuses use b)
        <|> lowest cfg.order (((m.vouched cfg use).filter (·.text == text)).map (·.block))

/-- Policy or a no stops a text. So does this peer's signed objection, unless the text has authority or a precedent. -/
def stops (text : Text) (place : Place) (uses : List Use) (passes : Bool) : Bool :=
  uses.any (!cfg.mayReview · text) || m.refuses text place uses || !passes && m.objects text uses

def seenBy (c : Conversation) : List Ref := (m.seen.filter (·.1 == c)).map (·.2)

end Memory
end Witan
