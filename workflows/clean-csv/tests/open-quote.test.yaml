title: A broken file is refused with the reason
description: A quotation mark is never closed, so no one can tell where the rows end.
variables: { table: scratchpad/broken.csv }
workspace:
  scratchpad/broken.csv: |
    Item,Note
    Lids,"gold
    Jars,clear
steps:
  - send: Clean this.
  - raised: { code: unreadable, reason: '/^Row 2 /' }
