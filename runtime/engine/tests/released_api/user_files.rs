//! `zurdo_engine::user_files`

use zurdo_engine::user_files::rewrite;
