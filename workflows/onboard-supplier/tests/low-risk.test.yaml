title: A low risk needs no decision
description: A mock stands in for the screening, so this case tests the onboarding alone.
variables: { supplier: Specimen Label Printers, annual_spend: 12000 }
mocks:
  - tool: archmax_workflow_screen-supplier
    result: { message: The risk is low., returns: { risk: low } }
steps:
  - send: Please onboard this supplier.
  - deliver: { trigger: questionnaire_returned }
  - succeeded: true
  - reachedState: welcome
  - trail: { to: decide, count: 0 }
