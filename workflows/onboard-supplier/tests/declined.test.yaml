title: A person may decline a risky supplier
description: After a refusal, no welcome letter is written.
variables: { supplier: Notional Berry Growers, annual_spend: 80000 }
steps:
  - send: Please onboard this supplier.
  - deliver: { trigger: questionnaire_returned }
  - decide: { to: decline, comment: Not while the recall is so recent. }
  - succeeded: true
  - notCalledTool: { name: write_file, input: { file_path: scratchpad/welcome.md } }
