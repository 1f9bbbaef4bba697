version: 1
scripted: true
title: A supplier that never answers
start:
  message: Please onboard this supplier.
  variables: { supplier: Unheard-of Imports, annual_spend: 5000 }

replies:
  - state: ask
    text: The request is in scratchpad/request.md.
    calls:
      - tool: write_file
        args: { file_path: scratchpad/request.md, content: Please return our questionnaire within 14 days. }
      - tool: archmax_wait
        args: { reason: The supplier has yet to return the questionnaire., until: 14d }
  - state: ask
    calls:
      - tool: archmax_advance
        args: { to: decline, reason: The 14 days are up. }
  - state: decline
    text: We are not going ahead, because the supplier did not return the questionnaire in time.
