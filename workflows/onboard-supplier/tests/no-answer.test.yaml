title: A supplier that never answers is dropped
description: The case delivers the timer itself, so it need not wait for 14 days.
variables: { supplier: Unheard-of Imports, annual_spend: 5000 }
steps:
  - send: Please onboard this supplier.
  - parked: input
  - deliver: { trigger: timer }
  - reachedState: decline
  - ranWorkflow: { workflow: screen-supplier, count: 0 }
