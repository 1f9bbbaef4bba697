version: 1
scripted: true
title: A supplier that has sent no answers
start:
  message: Screen this supplier.
  variables: { supplier: Unheard-of Imports, annual_spend: 5000 }

replies:
  - state: score
    calls:
      - tool: archmax_run
        args: { file_path: skills/supplier-checks/scripts/score.js }
        failed: true
  - state: score
    text: I cannot score Unheard-of Imports until they return the questionnaire.
    calls:
      - tool: archmax_raise
        args: { code: no-questionnaire, reason: Unheard-of Imports has returned no questionnaire. }
