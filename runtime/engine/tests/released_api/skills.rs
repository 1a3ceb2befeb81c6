//! `zurdo_engine::skills`

use zurdo_engine::skills::{Presence, Skill, home, skill_files};

fn presence(it: Presence) {
    _ = matches!(it, Presence::Absent);
    _ = matches!(it, Presence::Current);
    _ = matches!(it, Presence::Outdated);
    _ = matches!(it, Presence::Foreign);
}

fn skill(it: Skill) {
    _ = &it.name;
    _ = &it.text;
    _ = Skill::description;
    _ = Skill::presence;
    _ = Skill::install;
}
