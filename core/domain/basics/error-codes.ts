/** Every code that a `SignalboxError` can have. Programs rely on these: add to them, and rename none. */
// prettier-ignore
export type ErrorCode =
  // General errors
  | 'cancelled' | 'closed' | 'database-too-new' | 'disconnected' | 'exists' | 'forbidden' | 'internal'
  | 'invalid-request' | 'listen' | 'network-settings' | 'no-folder' | 'no-workspace' | 'not-running' | 'port-in-use'
  | 'recording-over' | 'spawn-failed' | 'storage' | 'too-large' | 'transfer-lost' | 'unknown-session' | 'untrusted'
  | 'usage'
  // Errors on several machines
  | 'elsewhere' | 'taken-over'
  // Errors of people and sign-in
  | 'not-found' | 'not-signed-in' | 'too-many-requests' | 'unknown-person' | 'unknown-token'
  // Workspace errors
  | 'cannot-declare' | 'edit-refused' | 'invalid-config' | 'invalid-slug' | 'no-provider' | 'no-workflow'
  | 'not-a-document' | 'not-in-trash' | 'not-open' | 'not-saved' | 'open-sessions' | 'provider-exists' | 'session-kept'
  | 'settings' | 'too-long' | 'trust-stale' | 'unknown-workflow'
  // Model and tool errors
  | 'no-answer' | 'outcome-unknown' | 'server-question' | 'sign-in-needed'
  | 'authentication' | 'connection-key' | 'context-overflow' | 'file-refused' | 'invalid-arguments'
  | 'invalid-mcp-config' | 'invalid-openapi' | 'mcp-unavailable' | 'model-settings' | 'name-taken' | 'needs-checking'
  | 'no-model' | 'no-sign-in' | 'not-sent' | 'not-text' | 'prompt-cut-short' | 'provider-error' | 'question-lost'
  | 'quota' | 'rate-limit' | 'timed-out' | 'transient' | 'unknown-connection' | 'unknown-mcp-server'
  | 'unreadable-file'
  // Verification errors
  | 'already-answered' | 'bad-limits' | 'bad-path' | 'bad-reference' | 'bad-reviewer' | 'bad-state-directory'
  | 'claimed' | 'cleanup-failed' | 'declarations-changed' | 'fingerprint-failed' | 'input-changed'
  | 'invalid-declaration' | 'invalid-result' | 'no-artifacts' | 'no-conversation' | 'no-program' | 'not-outdated'
  | 'not-waiting' | 'other-project' | 'out-of-scope' | 'over-budget' | 'review-unfinished' | 'tool-error' | 'unclaimed'
  | 'unknown-artifact' | 'unknown-eval' | 'unknown-profile' | 'unknown-request' | 'unknown-run' | 'unknown-tool'
  | 'remote-refused' | 'remote-unreachable'
  // Session errors
  | 'already-decided' | 'cannot-fork' | 'case-failed' | 'cases-running' | 'child-session' | 'conflict' | 'disabled'
  | 'evidence-changed' | 'firing-repeated' | 'interrupted' | 'invalid-binding' | 'invalid-case'
  | 'invalid-decision-target' | 'invalid-recording' | 'invalid-session-file' | 'invalid-variable' | 'invalid-workflow'
  | 'key-reused' | 'no-recording' | 'no-request' | 'no-session' | 'not-paused' | 'nothing-to-save' | 'oauth-failed' | 'port'
  | 'replay-diverged' | 'scripted' | 'session-busy' | 'session-finished' | 'session-not-awaiting-input'
  | 'session-not-parked' | 'session-not-resumable' | 'spending-cap' | 'state-removed' | 'timeout' | 'turn-error'
  | 'unbound' | 'unknown-state' | 'unknown-trigger' | 'unread-message' | 'unreadable-document' | 'wait-ended';
