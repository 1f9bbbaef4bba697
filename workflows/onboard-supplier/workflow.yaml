# A session that lasts for days. It waits for the supplier's answers, and then calls screen-supplier.
# To wake it, deliver an event in the app, or run: signalbox deliver <session> --trigger questionnaire_returned
title: Onboard a supplier
runtime: { engine: archmax-harness, version: '2' }

instructions: You bring a new supplier on board. You draft each letter in scratchpad/, and a person sends it.

skills:
  allow_always: []
mounts:
  allow_always: []

states:
  ask:
    title: Ask for answers
    summary: Wait up to 14 days.
    metadata: { x: 0, y: 0 }
    triggers:
      manual:
        description: Ask a new supplier for its questionnaire, and see it through to a decision.
        requires:
          - { name: supplier, type: string, description: The supplier's name. }
          - { name: annual_spend, type: number, description: 'What we expect to spend in a year, in euros.' }
    instructions: >-
      Write scratchpad/request.md, which asks the supplier to return our questionnaire within 14 days. Then wait for
      that long. The event `questionnaire_returned` means that it has come, and `timer` that the time is up.
    # A stray event may wake the session, and the agent may wait again. It may not do so for ever.
    budget: { maxParks: 3 }
    transitions:
      - to: screen
        description: The questionnaire has come.
      - to: decline
        description: The time is up.

  screen:
    title: Screen the supplier
    summary: Call the screen-supplier workflow.
    metadata: { x: 340, y: 0 }
    instructions: >-
      Screen the supplier, and set `risk` to the result. If it is high, attach the report as evidence when you advance.
    requires: [risk]
    # Granting this tool is all it takes to call another workflow.
    tools:
      allow: [archmax_workflow_screen-supplier]
    # If the screening fails, a person takes over.
    on_error: decide
    transitions:
      - to: welcome
        description: The risk is low.
      - to: decide
        description: The risk is high.

  decide:
    type: human
    title: Admit the supplier?
    summary: The head of purchasing decides.
    metadata: { x: 340, y: 240 }
    instructions: The screening found a high risk, or could not be done. Decide whether we buy from this supplier.
    transitions:
      - to: welcome
        type: approve
        description: Admit the supplier
      - to: decline
        type: reject
        description: Decline

  welcome:
    title: Welcome them
    summary: Draft the welcome letter.
    metadata: { x: 680, y: 120 }
    instructions: Write scratchpad/welcome.md, which says that every invoice must quote a purchase order. Say where it is.

  decline:
    title: Close the file
    summary: Say why we are not going ahead.
    metadata: { x: 0, y: 240 }
    instructions: Say in one sentence why we are not going ahead.
