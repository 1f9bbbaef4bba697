title: A reply is sent only after a person has read it
description: The first draft is sent back, and the second goes to the help desk.
variables: { ticket: T-1042 }
steps:
  - send: Please answer this ticket.
  - calledTool: { name: search }
  - parked: { channel: decision, state: review }

  - decide: { to: draft-reply, comment: Begin with an apology. }
  - decide: { to: send-reply }
  - succeeded: true
  - calledTool: { name: helpdesk__sendReply, input: { id: T-1042, body_file: scratchpad/reply.md } }
