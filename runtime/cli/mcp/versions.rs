//! The versions of the protocol, and where they differ in what the SDK leaves to the server.

use rmcp::model::ProtocolVersion;

/// Named, so that a newer SDK cannot make the server claim a version that nobody has read.
pub(super) fn supported() -> &'static [ProtocolVersion] {
    ProtocolVersion::known_up_to(&ProtocolVersion::V_2026_07_28)
}

/// What `initialize` answers to a version that is unknown, or that has no handshake.
pub(super) const FALLBACK: ProtocolVersion = ProtocolVersion::V_2025_11_25;

/// Whether a tool's bad arguments are a result with `isError`, which the model gets to read.
pub(super) fn answers_bad_arguments(version: &ProtocolVersion) -> bool {
    *version >= ProtocolVersion::V_2025_11_25
}

/// Whether an error leaves out the id of a request that had no usable one. JSON-RPC wants null.
pub(super) fn omits_unknown_id(version: &ProtocolVersion) -> bool {
    *version >= ProtocolVersion::V_2025_11_25
}

/// Whether each result names the server, since no handshake has.
pub(super) fn signs_results(version: &ProtocolVersion) -> bool {
    !version.has_initialize()
}
