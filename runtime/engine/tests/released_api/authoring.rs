//! `zurdo_engine::authoring`

use zurdo_engine::authoring::{Revision, compiler, last_status, prds_in};

fn revision(it: Revision) {
    _ = &it.commit;
    _ = Revision::named;
    _ = Revision::authoring;
    _ = Revision::compiler;
    _ = Revision::prds_at;
    _ = Revision::read;
}
