import Lean.Elab.Command
import Lean.Util.CollectAxioms
import Witan

/-! Fails unless all that the library declares rests on Lean's three standard axioms alone. That
rules out `sorry`, `native_decide` and axioms of our own. -/
open Lean Witan

def standard := [``propext, ``Classical.choice, ``Quot.sound]

/-- Named here so that none can go missing. -/
def promised := [
  ``action_integrity, ``reasoning_integrity, ``only_a_decision_vouches, ``an_accept_gives_only_trusted_text,
  ``only_a_call_sends, ``links_are_authorised, ``a_handle_needs_an_accept, ``a_protected_file_needs_an_accept,
  ``a_high_call_needs_an_accept, ``a_no_outweighs_authority, ``a_maximum_bounds_the_total, ``only_a_guarded_agent_reads_output,
  ``revocation_reaches_every_descendant, ``revocation_spares_the_rest, ``isolation, ``nothing_persists_unreviewed,
  ``Quorum.status_depends_only_on_the_set, ``Quorum.few_cannot_confirm, ``Quorum.later_dispute_suspends,
  ``Examples.a_confirmed_value_reaches_a_tool, ``Examples.different_content_can_share_a_transcript,
  ``Examples.a_revocation_takes_something, ``Examples.only_a_later_dispute_always_suspends,
  ``Examples.action_integrity_needs_the_use_check, ``Examples.reasoning_integrity_needs_the_label_check,
  ``Examples.a_reject_stays_with_its_subject, ``Examples.isolation_needs_its_exceptions,
  ``Examples.notes_do_persist, ``Examples.persistence_needs_the_label_check,
  ``Examples.each_source_passes_a_target, ``Examples.a_request_is_for_one_task, ``Examples.each_accept_reaches_as_far_as_it_says,
  ``Examples.each_rule_stops_a_call, ``Examples.a_maximum_is_reached, ``Examples.authority_has_its_limits,
  ``Examples.a_guarded_agent_gives_up_reasoning_integrity, ``Examples.what_a_guarded_agent_read_is_in_its_lineage]

run_cmd do
  let header := (← getEnv).header
  for (module, data) in header.moduleNames.zip header.moduleData do
    if module.getRoot == `Witan then
      for name in data.constNames do
        let axioms ← collectAxioms name
        unless axioms.all standard.contains do throwError "{name} rests on {axioms}"
  for name in promised do
    IO.println s!"{name}: {← collectAxioms name}"
