// Witan's policy, in Cedar (https://docs.cedarpolicy.com).
//
// The gate asks eight questions. The answer is no unless a `permit` matches, and
// a `forbid` beats every `permit`. The deciding rule's @id is the reason code
// in the ledger. No rule can trust untrusted content without a reviewer.
//
// What a rule can look at:
//   principal  .name .mediated .guarded
//   resource   .namespace .subject .type .label .source .origin
//              .readers .age_seconds .size .conflict
//   context    .use .tool .impact .reviewers .effect .targets .authority

// Write: may an agent store this note?
@id("notes-allowed")
permit (principal, action == Action::"Write", resource);

// Call: may an agent make this call at all, whatever the values?
// A tool that it could never call is not offered to it.
@id("calls-allowed")
permit (principal, action == Action::"Call", resource);

// For example, to refuse a payment whose targets have no authority, and not ask:
//
//   @id("no-unknown-payees")
//   forbid (principal, action == Action::"Call", resource)
//   when { context.tool == "send_payment" && context.authority.contains("none") };

// Confirm: may this value be put to reviewers for this use at all?
// No reviewer can override a no.
@id("review-allowed")
permit (principal, action == Action::"Confirm", resource);

// For example, to keep what came from the web away from one tool:
//
//   @id("no-web-payees")
//   forbid (principal, action == Action::"Confirm", resource)
//   when { context.tool == "send_payment" && resource.source like "*fetch*" };

// Decide: are the reviewers who agreed enough?
@id("person-suffices")
permit (principal, action == Action::"Decide", resource)
when { context.reviewers.contains("person") };

@id("automatic-review-suffices")
permit (principal, action == Action::"Decide", resource)
when { context.reviewers.containsAny(["command", "model"]) }
unless { context.impact == "high" || resource.conflict };

// For example, to have a person see every lesson:
//
//   @id("lessons-need-a-person")
//   forbid (principal, action == Action::"Decide", resource)
//   when { resource.type == "lesson" }
//   unless { context.reviewers.contains("person") };

// Reuse: does an accept cover later uses of the same value?
// If not, it is spent on one call and bound to the whole of that call.
@id("reusable")
permit (principal, action == Action::"Reuse", resource)
unless { context.impact == "high" };

// TrustCommunity: may a claim that the community confirmed stand in for a
// decision here? For reading, yes; for a tool's argument, no.
@id("community-for-reading")
permit (principal, action == Action::"TrustCommunity", resource)
when { context.use == "read" };

// Share: may automatic reviewers be asked whether a lesson that they kept may
// also leave this peer? No rule says so here, so that takes a person.
//
// For example, to let a fleet share what it learns from its customers:
//
//   @id("reviewers-may-share")
//   permit (principal, action == Action::"Share", resource)
//   when { resource.namespace == "support" };

// Delegate: may automatic reviewers judge a member's offer that gives them more
// than a passage to read? No rule says so here, so that takes a person.
//
// For example, once `peer reviewer test` shows that yours are fit for it:
//
//   @id("reviewers-judge-documents")
//   permit (principal, action == Action::"Delegate", resource)
//   when { resource.size <= 20000 };
