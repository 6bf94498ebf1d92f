import Witan.Model.Block

/-! The half of a peer that holds no untrusted content, and the checks that it makes at use time. -/
namespace Witan

/-- What a peer is set up with. Every function is arbitrary. -/
structure Setup where
  sensitive : Use → Bool := fun _ => true
  /-- Policy: may this text be put to a reviewer for this use at all? -/
  mayReview : Use → Text → Bool := fun _ _ => true
  /-- Policy: does an accept cover later uses? -/
  reusable : Use → Bool := fun _ => true
  /-- Policy: may a released claim stand in for a decision? -/
  trustsCommunity : Use → Bool := (· == .read)
  /-- Chooses among blocks that would serve equally: the lowest. -/
  order : Ref → Nat := fun _ => 0
  /-- Ranks what a planner may read against a query. -/
  rank : Nat → List Block → List Ref := fun _ blocks => blocks.map (·.id)
  /-- Two checks that the counter-examples take out. -/
  checksUse : Bool := true
  checksLabel : Bool := true

def Setup.first (cfg : Setup) (blocks : List Block) : Option Block :=
  blocks.find? fun b => blocks.all (cfg.order b.id ≤ cfg.order ·.id)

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

def Claim.block (c : Claim) (place : Place) : Block :=
  { id := .claim c.id, label := .community, text := c.text, place, status := .active, uses := [c.use] }

structure Memory where
  /-- Typed and confirmed blocks, and notes. -/
  blocks : List Block := []
  /-- The claims that are released, or on which this peer has a standing. -/
  claims : List Claim := []
  rejects : List (Text × Use) := []
  seen : List (Conversation × Ref) := []
  tainted : List Conversation := []
  /-- Who was given each handle, and nothing of what it stands for. -/
  handles : List Conversation := []

/-- All that the owner, the reviewers, the community and the clock can do to a `Memory`. -/
inductive Fact
  | typed (text : Text) (uses : List Use) (place : Place)
  /-- `parent` is empty if what was accepted is in quarantine. -/
  | accepted (text : Text) (uses : List Use) (place : Place) (singleUse : Bool) (parent : List Ref)
  | rejected (text : Text) (use : Use)
  | claimed (claim : Claim)
  | dropped (claim : Nat)
  | marked (mark : Mark) (ids : List Ref)
  /-- The conversation had read something that is now revoked or evicted. -/
  | tainted (conversation : Conversation)
  deriving DecidableEq

namespace Memory
variable (cfg : Setup) (m : Memory)

def trust (b : Block) : Memory :=
  { m with blocks := store .known m.blocks { b with status := .active }
           rejects := m.rejects.filter fun (text, use) => !(text == b.text && use ∈ b.uses) }

def learn : Fact → Memory
  | .typed text uses place => m.trust { label := .typed, text, uses, place, source := some .owner }
  | .accepted text uses place singleUse parents => m.trust { label := .confirmed, text, uses, place, singleUse, parents }
  | .rejected text use => { m with rejects := (text, use) :: m.rejects }
  | .claimed c => { m with claims := c :: m.claims.filter (·.id != c.id) }
  | .dropped id => { m with claims := m.claims.filter (·.id != id) }
  | .marked mark ids => { m with blocks := markAll mark ids m.blocks }
  | .tainted c => { m with tainted := c :: m.tainted }

def signed (text : Text) (use : Use) : List Claim :=
  m.claims.filter fun c => c.text == text && c.use == use && c.own != .silent

def objects (text : Text) (use : Use) : Bool :=
  !(m.signed text use).isEmpty && (m.signed text use).all (·.own == .objected)

/-- This peer's own accept is suspended while every claim that it signed for it has gone wrong. -/
def suspends (b : Block) (use : Use) : Bool :=
  b.label != .typed && !(m.signed b.text use).isEmpty &&
    (m.signed b.text use).all fun c => c.own == .objected || c.release == .disputed || c.release == .evicted

def trusts (place : Place) (use : Use) (b : Block) : Bool :=
  place.reaches b.place && b.grants use && !b.singleUse && !m.suspends b use

/-- The claims that may stand in for a decision on a use. -/
def vouched (place : Place) (use : Use) : List Block :=
  m.claims.filter (fun c => c.use == use && c.release == .released && cfg.trustsCommunity use &&
    (c.own == .accepted || c.own == .silent && (c.text, use) ∉ m.rejects)) |>.map (·.block place)

/-- All that a conversation may read: what is trusted, its own waiting notes, and released claims. -/
def readable (c : Conversation) : List Block :=
  m.blocks.filter (fun b => m.trusts c.place .read b || b.author == some c && b.status == .quarantined)
    ++ m.vouched cfg c.place .read

def lookUp (c : Conversation) (id : Ref) : Option Block :=
  let superseded := m.blocks.any fun b => b.id == id && b.isNote && b.status == .active && c.place.reaches b.place
  (m.readable cfg c).find? (·.id == id) <|> cfg.first ((m.readable cfg c).filter fun b => superseded && id ∈ b.parents)

def refuses (text : Text) (uses : List Use) : Bool := uses.any fun use => (text, use) ∈ m.rejects || m.objects text use

/-- The first two steps of a decision: policy's deny, and an earlier reject. -/
def stops (text : Text) (uses : List Use) : Bool := uses.any (!cfg.mayReview · text) || m.refuses text uses

/-- The third step: what the owner typed, an earlier accept, or the community's word. -/
def precedent (place : Place) (use : Use) (text : Text) : Option Block :=
  let earlier := m.blocks.filter fun b => b.text == text && m.trusts place (if cfg.checksUse then use else .read) b
  cfg.first (earlier.filter (·.label == .typed))
    <|> cfg.first (earlier.filter fun b => b.label == .confirmed && cfg.reusable use)
    <|> cfg.first ((m.vouched cfg place use).filter (·.text == text))

def see (c : Conversation) (ids : List Ref) : Memory := { m with seen := ids.map (c, ·) ++ m.seen }

def compose (c : Conversation) (text : Text) : Block :=
  { label := .composed, text, place := c.place, source := some (.agent c.agent)
    seen := (m.seen.filter (·.1 == c)).map (·.2) }

def gave (c : Conversation) (handle : Nat) : Bool := m.handles[handle]? == some c

end Memory
end Witan
