//! The macro behind the list of adapters. It writes everything that has one entry for each kind.

/// Takes a line `module::Type` for each adapter.
///
/// `Type` also names the kind's variant of `ProviderKind`, and `module` its field of `McpAdapters`.
/// The kind `command` is always there, and comes last. It has no MCP switch, because zurdo cannot
/// know how to hand a server to an unknown program.
///
/// `cargo fmt` does not see modules that a macro declares, so run `rustfmt` on their files.
macro_rules! adapters {
    ($($module:ident::$kind:ident,)*) => {
        $(mod $module;)*

        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum ProviderKind {
            $($kind,)*
            Command,
        }

        impl ProviderKind {
            /// Every kind, in the order in which messages and the default config name them.
            pub const ALL: &'static [Self] = &[$(Self::$kind,)* Self::Command];
        }

        pub(crate) fn of(kind: ProviderKind) -> &'static dyn Adapter {
            match kind {
                $(ProviderKind::$kind => &$module::$kind,)*
                ProviderKind::Command => &command::AnyProgram,
            }
        }

        /// `[mcp.adapters]`: the kinds of CLI that may be handed zurdo's MCP server.
        #[derive(Clone, Debug, PartialEq, Eq)]
        pub struct McpAdapters {
            $(pub $module: bool,)*
        }

        impl Default for McpAdapters {
            fn default() -> Self {
                Self {
                    $($module: $module::$kind.defaults().gets_mcp_server,)*
                }
            }
        }

        impl McpAdapters {
            pub fn is_on(&self, kind: ProviderKind) -> bool {
                match kind {
                    $(ProviderKind::$kind => self.$module,)*
                    ProviderKind::Command => false,
                }
            }

            /// Each switch with its kind, for the config's reader to set.
            pub fn switches_mut(&mut self) -> Vec<(ProviderKind, &mut bool)> {
                vec![$((ProviderKind::$kind, &mut self.$module),)*]
            }
        }
    };
}

pub(super) use adapters;
