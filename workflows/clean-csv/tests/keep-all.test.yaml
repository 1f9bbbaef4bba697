title: A person may keep a flagged row
description: A row has more cells than the header. It stays in the copy when the person says so.
variables: { table: scratchpad/stock.csv }
workspace:
  scratchpad/stock.csv: |
    Item,Shelf
    Jam jars,A1
    Lids,A2,and the cellar
steps:
  - send: Clean this.
  - parked: decision
  - decide: { to: save-all }
  - reply: { includes: Saved 2 of 2 rows }
