//! `zurdo_engine::init`

use zurdo_engine::init::{
    CoverageTable, coverage_table, default_config, is_drift, missing_keys, write_config,
    write_ignore_file,
};

fn coverage_table_type(it: CoverageTable) {
    _ = &it.text;
    _ = &it.summary;
}
