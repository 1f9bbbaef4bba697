title: An unknown supplier is not scored
description: With no answers to go on, the agent raises a failure, and makes up no risk.
variables: { supplier: Unheard-of Imports, annual_spend: 5000 }
steps:
  - send: Screen this supplier.
  - raised: no-questionnaire
  - noTraversal: true
