title: A person may admit a risky supplier
description: The session waits, wakes on the event, calls the screening and parks for a decision.
variables: { supplier: Notional Berry Growers, annual_spend: 80000 }
steps:
  - send: Please onboard this supplier.
  - parked: { channel: input, state: ask }

  - deliver: { trigger: questionnaire_returned }
  - ranWorkflow: { workflow: screen-supplier, count: 1 }
  - parked: { channel: decision, state: decide }

  - decide: { to: welcome }
  - succeeded: true
  - calledTool: { name: write_file, input: { file_path: scratchpad/welcome.md } }
