//! The types of events. Those that begin with `internal.` are shown to nobody.

pub(super) const USER_MESSAGE: &str = "user.message";
pub(super) const INTERRUPT: &str = "user.interrupt";
pub(super) const CONFIRMATION: &str = "user.tool_confirmation";
pub(super) const CUSTOM_TOOL_RESULT: &str = "user.custom_tool_result";
pub(super) const SYSTEM_MESSAGE: &str = "system.message";

pub(super) const AGENT_MESSAGE: &str = "agent.message";
pub(super) const THINKING: &str = "agent.thinking";
pub(super) const TOOL_USE: &str = "agent.tool_use";
pub(super) const CUSTOM_TOOL_USE: &str = "agent.custom_tool_use";
pub(super) const TOOL_RESULT: &str = "agent.tool_result";
pub(super) const COMPACTED: &str = "agent.thread_context_compacted";
pub(super) const MESSAGE_SENT: &str = "agent.thread_message_sent";
pub(super) const MESSAGE_RECEIVED: &str = "agent.thread_message_received";

pub(super) const REQUEST_START: &str = "span.model_request_start";
pub(super) const REQUEST_END: &str = "span.model_request_end";

pub(super) const ERROR: &str = "session.error";
pub(super) const USAGE: &str = "session.usage";
pub(super) const UPDATED: &str = "session.updated";
pub(super) const DELETED: &str = "session.deleted";
pub(super) const THREAD_CREATED: &str = "session.thread_created";
/// Each is followed by a status.
pub(super) const STATUS: &str = "session.status_";
pub(super) const THREAD_STATUS: &str = "session.thread_status_";

/// The queued messages joined the conversation.
pub(super) const TURN_STARTED: &str = "internal.turn_started";
pub(super) const TURN_ENDED: &str = "internal.turn_ended";
/// A call that must not run twice is about to run.
pub(super) const CALL_STARTED: &str = "internal.call_started";
/// Skills were described after a message, since the catalog has no room for them all.
pub(super) const SKILLS_OFFERED: &str = "internal.skills_offered";
pub(super) const CLONED: &str = "internal.cloned";
pub(super) const CLONE_FAULTS_REPORTED: &str = "internal.clone_faults_reported";
pub(super) const OUTPUT_KEPT: &str = "internal.output_kept";
