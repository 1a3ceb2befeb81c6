//! Answers an agent's requests for permission, by the provider's `permissions`.

use std::path::{Path, PathBuf};

use agent_client_protocol_schema::v1::{
    PermissionOption, PermissionOptionKind, RequestPermissionOutcome, SelectedPermissionOutcome,
};
use zurdo_host::files;

use super::tools::Tool;
use crate::adapters::Access;

pub(super) fn allows(access: Access, tool: &Tool, root: &Path) -> bool {
    match access {
        Access::NoTools => false,
        Access::Full | Access::UsersChoice => true,
        Access::Workspace if tool.changes_files() => {
            let root = files::resolve(root);
            let is_inside = |path: &PathBuf| files::resolve(&root.join(path)).starts_with(&root);
            !tool.has_unlisted_paths && tool.paths.iter().all(is_inside)
        }
        Access::Workspace => true,
    }
}

/// An option for once comes first, since the agent may store the other in the user's settings.
pub(super) fn choose(options: &[PermissionOption], is_allowed: bool) -> RequestPermissionOutcome {
    let kinds = if is_allowed {
        [
            PermissionOptionKind::AllowOnce,
            PermissionOptionKind::AllowAlways,
        ]
    } else {
        [
            PermissionOptionKind::RejectOnce,
            PermissionOptionKind::RejectAlways,
        ]
    };
    for kind in kinds {
        if let Some(option) = options.iter().find(|option| option.kind == kind) {
            let choice = SelectedPermissionOutcome::new(option.option_id.clone());
            return RequestPermissionOutcome::Selected(choice);
        }
    }
    RequestPermissionOutcome::Cancelled
}
