# A workflow with no model and no outside tool needs no recording.
title: Flagged rows wait for a person
description: One address is mistyped and one row is a repeat. The person leaves both out.
variables: { table: scratchpad/contacts.csv }
workspace:
  scratchpad/contacts.csv: |
    Name,Email
    Front desk,desk@hotel.example
    Kitchen ,kitchen@cafe.example
    ,
    Buyer,buyer(at)grocers.example
    Front desk,desk@hotel.example
    Shop,shop@farm.example
steps:
  - send: Clean this.
  - parked: { channel: decision, state: review }
  - variables:
      expect:
        rows: 5
        flagged: 2
        changes: { trimmed: 1, empty: 1, formulas: 0 }

  - decide: { to: save-unflagged }
  - succeeded: true
  - reply: { includes: Saved 3 of 5 rows }
