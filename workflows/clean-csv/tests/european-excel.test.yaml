title: A sound file needs no decision
description: It has a byte order mark, semicolons, decimal commas, CRLF and a line break inside a cell.
variables: { table: scratchpad/preise.csv }
workspace:
  scratchpad/preise.csv: "\uFEFFArtikel;Preis\r\nGläser;0,31\r\n\"Deckel;\r\ngold\";0,07\r\n"
steps:
  - send: Clean this.
  - succeeded: true
  - trail: { to: review, count: 0 }
  - variables: { expect: { rows: 2, flagged: 0 } }
