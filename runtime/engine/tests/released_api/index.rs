//! `zurdo_engine::index`

use zurdo_engine::index::{Index, stored};

fn index(it: Index) {
    _ = &it.warnings;
    _ = Index::open;
    _ = Index::is_enabled;
    _ = Index::status;
    _ = Index::rebuild;
    _ = Index::query;
    _ = Index::require_enabled;
    _ = Index::can_search;
    _ = Index::search_status;
    _ = Index::search;
    _ = Index::install_model;
}

mod vela {
    use zurdo_engine::index::vela::{serve, start};
}
