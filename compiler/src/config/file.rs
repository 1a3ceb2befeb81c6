use std::sync::Arc;

use toml::de::DeTable;

use super::table::{BrokenKeys, INVALID, Reader, Table};
use super::{
    CONFIG_PATH, Config, agents, coverage, features, integrity, pricing, syntax, verification,
};
use crate::decode::decode;
use crate::diagnostic::Finding;
use crate::lower::Patterns;
use crate::notes::Notes;
use crate::parse::read_allow;
use crate::{Entry, RepoPath, Source, Span, Tree};

/// A config file as read: defaults stand in for whatever is in error.
pub(crate) struct ConfigFile {
    pub(crate) source: Arc<Source>,
    pub(crate) config: Arc<Config>,
    pub(crate) notes: Notes,
    broken: BrokenKeys,
}

impl ConfigFile {
    /// `None` if there is no config. One that is there but cannot be read is an error.
    pub(crate) fn load(tree: &dyn Tree, patterns: Patterns<'_>) -> Option<Self> {
        let path = RepoPath::new(CONFIG_PATH).ok()?;
        let why = match tree.entry(&path) {
            Entry::Missing => return None,
            Entry::File => match tree.read(&path) {
                Ok(bytes) => return Some(Self::new(&bytes, patterns)),
                Err(error) => error.to_string(),
            },
            Entry::DanglingLink => "it is a link to nothing".to_owned(),
            Entry::Directory | Entry::Special => "it is not a regular file".to_owned(),
            Entry::Unreadable(why) => why,
        };
        let finding = Finding::error(
            INVALID,
            Span::at(0),
            format!("cannot read the config: {why}"),
        );
        Some(Self::unusable(
            Source::new(CONFIG_PATH, "".into()),
            vec![finding.help("make it a readable file")],
        ))
    }

    pub(crate) fn new(bytes: &[u8], patterns: Patterns<'_>) -> Self {
        let source = match decode(CONFIG_PATH, bytes) {
            Ok(text) => Source::new(CONFIG_PATH, text),
            Err(refusal) => return Self::unusable(refusal.source, vec![refusal.finding]),
        };
        let text = source.text();
        let (root, errors) = DeTable::parse_recoverable(text);
        if !errors.is_empty() {
            // What the parser recovers after a syntax error is a guess, so its keys are not judged.
            return Self::unusable(Arc::clone(&source), syntax::findings(&source, &errors));
        }
        let reader = Reader::new(text, patterns);
        let mut config = Table::read(&reader, "", Span::at(0), root.get_ref(), read);
        config.declared = reader.declared.take();
        for (at, _) in text.match_indices("zurdo:") {
            let line = source.line(source.line_index(at));
            if line.of(text).trim_start_matches([' ', '\t', '#']).len() == line.end - at {
                read_allow(text, line, &mut reader.notes.borrow_mut());
            }
        }
        let mut tally = reader.tally.take();
        tally.add_notes(&reader.notes.borrow());
        if let Some(excess) = tally.excess(Span::at(text.trim_end().len())) {
            return Self::unusable(Arc::clone(&source), vec![excess]);
        }
        Self {
            source: Arc::clone(&source),
            config: Arc::new(config),
            notes: reader.notes.take(),
            broken: reader.broken.take(),
        }
    }

    /// Whether these dotted keys, their parents and all under them are free of errors.
    pub(crate) fn is_sound(&self, keys: &[&str]) -> bool {
        keys.iter().all(|key| self.broken.spares(key))
    }

    fn unusable(source: Arc<Source>, findings: Vec<Finding>) -> Self {
        let notes = Notes {
            findings,
            ..Notes::default()
        };
        Self {
            source,
            config: Arc::default(),
            notes,
            broken: BrokenKeys([String::new()].into()),
        }
    }
}

/// In the order of need: later tables look at earlier ones.
pub(super) fn read(root: &mut Table<'_>) -> Config {
    let mut config = Config::default();
    agents::read(root, &mut config);
    features::read(root, &mut config);
    root.table("verification", |table| {
        verification::read(table, &mut config)
    });
    root.table("coverage", |table| {
        config.coverage = Some(coverage::read(table))
    });
    root.table("integrity", |table| {
        config.integrity = Some(integrity::read(table, config.coverage.as_ref()));
    });
    if let Some(prices) = root.get("pricing") {
        pricing::read(&prices, &mut config.pricing);
    }
    config
}
