# A workflow with a signature. Run it by itself, or let onboard-supplier call it as a tool.
title: Screen a supplier
runtime: { engine: archmax-harness, version: '2' }

instructions: You assess the risk of buying from a supplier. The supplier-checks skill has the answers and the scoring.

skills:
  allow_always: [supplier-checks]
mounts:
  allow_always: []

states:
  score:
    title: Score the answers
    summary: Run the skill's script.
    metadata: { x: 0, y: 0 }
    triggers:
      # These types are enforced on the way in and on the way out. A caller sees them as the tool's parameters.
      manual:
        description: Score the risk of a supplier that has returned its questionnaire.
        requires:
          - { name: supplier, type: string, description: The supplier's name. }
          - { name: annual_spend, type: number, description: 'What we expect to spend in a year, in euros.' }
        returns:
          - { name: risk, type: string, description: '"low" or "high".' }
          - { name: report, type: file, description: A one-page report. }
    instructions: >-
      Score the supplier with the skill's script, and set `risk` to its result. If there is no questionnaire, raise
      `no-questionnaire`.
    requires: [risk]
    transitions:
      - to: write-report
        description: The supplier is scored.

  write-report:
    title: Write the report
    summary: A second model checks it.
    metadata: { x: 340, y: 0 }
    instructions: >-
      Write scratchpad/risk-report.md for the head of purchasing, and set `report` to that path.
    requires: [report]
    # A rubric is a second model, with criteria that the agent never sees. It may send the work back twice.
    after:
      rubric:
        max_iterations: 2
        instructions: |-
          Read scratchpad/risk-report.md. It passes if it states the risk, gives each finding with its points, and
          says what would lower the risk when that is high. Otherwise answer `correct`, and say what is missing.
    transitions:
      - to: done
        description: The report is written.

  done:
    title: Give the result
    summary: Return the risk and the report.
    metadata: { x: 680, y: 0 }
    instructions: Give the risk and its main cause in one sentence.
