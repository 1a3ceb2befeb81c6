use std::sync::Arc;

use toml::de::DeTable;

use super::merge::{self, Part};
use super::table::{BrokenKeys, INVALID, Reader, Table};
use super::{
    CONFIG_PATH, Config, Layer, Origin, agents, coverage, features, integrity, pricing, settings,
    syntax, verification,
};
use crate::decode::decode;
use crate::diagnostic::Finding;
use crate::lower::Patterns;
use crate::notes::Notes;
use crate::parse::read_allow;
use crate::{Entry, RepoPath, Severity, Source, Span, Tree};

/// A config as read: defaults stand in for whatever is in error.
pub(crate) struct ConfigFile {
    /// The repository's file, which `notes` is about.
    pub(crate) source: Arc<Source>,
    pub(crate) config: Arc<Config>,
    pub(crate) notes: Notes,
    /// Each personal layer, with the findings about it.
    pub(crate) layers: Vec<(Arc<Source>, Vec<Finding>)>,
    broken: BrokenKeys,
}

impl ConfigFile {
    /// The repository's file, or why it cannot be read. `None` if there is none.
    pub(crate) fn content(tree: &dyn Tree) -> Option<Result<Vec<u8>, String>> {
        let path = RepoPath::new(CONFIG_PATH).ok()?;
        Some(match tree.entry(&path) {
            Entry::Missing => return None,
            Entry::File => tree.read(&path).map_err(|error| error.to_string()),
            Entry::DanglingLink => Err("it is a link to nothing".to_owned()),
            Entry::Directory | Entry::Special => Err("it is not a regular file".to_owned()),
            Entry::Unreadable(why) => Err(why),
        })
    }

    pub(crate) fn new(
        content: Result<Vec<u8>, String>,
        personal: &[Layer],
        patterns: Patterns<'_>,
    ) -> Self {
        let repository = Layer {
            origin: Origin::Repository,
            name: CONFIG_PATH.to_owned(),
            content,
        };
        let mut parts = Vec::new();
        let mut text = String::new();
        let mut refusals = Vec::new();
        for layer in [&repository].into_iter().chain(personal) {
            let (source, refusal) = open(layer);
            let offset = text.len();
            refusals.extend(refusal.map(|it| it.moved(|span| span.shifted(offset))));
            text.push_str(source.text());
            // So that the end of one layer is not the start of the next.
            text.push_str("\n\n\n\n");
            parts.push(Part {
                origin: layer.origin,
                source,
                offset,
            });
        }
        if !refusals.is_empty() {
            return Self::unusable(&parts, refusals);
        }
        match parse(&parts) {
            Ok(tables) => Self::merged(&parts, tables, &text, patterns),
            // What the parser recovers after a syntax error is a guess, so its keys are not judged.
            Err(findings) => Self::unusable(&parts, findings),
        }
    }

    fn merged(
        parts: &[Part],
        mut tables: Vec<DeTable<'_>>,
        text: &str,
        patterns: Patterns<'_>,
    ) -> Self {
        let mut findings = Vec::new();
        if let [repository, personal @ ..] = &mut tables[..] {
            for table in personal {
                findings.extend(merge::refuse_shared_keys(table, repository));
            }
        }
        let mut order = Vec::from_iter(0..parts.len());
        order.sort_by_key(|&index| parts[index].origin);
        let mut replaced = Vec::new();
        let root = stack(&tables, &order, &mut replaced);
        let reader = Reader::new(text, patterns);
        let mut config = Table::read(&reader, "", Span::at(0), &root, read);
        config.declared = reader.declared.take();
        config.written = settings::written(&root, parts, &config.declared);
        if let Some(index) = parts.iter().position(|it| it.origin == Origin::User) {
            config.of_user = settings::written(&tables[index], parts, &config.declared);
        }

        // A wrong value that a later layer hides would still stop everyone else.
        for (index, part) in parts.iter().enumerate() {
            let hidden = Vec::from_iter(replaced.iter().filter(|span| part.holds(**span)));
            if hidden.is_empty() {
                continue;
            }
            let on_top = stack(&tables, &[&order[..], &[index]].concat(), &mut Vec::new());
            let reader = Reader::new(text, patterns);
            Table::read(&reader, "", Span::at(0), &on_top, read);
            for finding in reader.notes.take().findings {
                if hidden
                    .iter()
                    .any(|it| (it.start..it.end).contains(&finding.span.start))
                {
                    findings.push(finding);
                }
            }
        }

        let mut notes = reader.notes.take();
        notes.findings.extend(findings);
        let source = &parts[0].source;
        read_allows(source, &mut notes);
        let mut tally = reader.tally.take();
        tally.add_notes(&notes);
        if let Some(excess) = tally.excess(Span::at(source.text().trim_end().len())) {
            return Self::unusable(parts, vec![excess]);
        }
        Self::sorted(parts, config, notes, reader.broken.take())
    }

    /// Whether these dotted keys, their parents and all under them are free of errors.
    pub(crate) fn is_sound(&self, keys: &[&str]) -> bool {
        keys.iter().all(|key| self.broken.spares(key))
    }

    fn unusable(parts: &[Part], findings: Vec<Finding>) -> Self {
        let notes = Notes {
            findings,
            ..Notes::default()
        };
        Self::sorted(
            parts,
            Config::default(),
            notes,
            BrokenKeys([String::new()].into()),
        )
    }

    /// Gives each personal layer the findings that are in it.
    fn sorted(parts: &[Part], config: Config, mut notes: Notes, broken: BrokenKeys) -> Self {
        let mut layers = Vec::new();
        for part in &parts[1..] {
            let mut findings = Vec::new();
            for mut finding in notes.findings.extract_if(.., |it| part.holds(it.span)) {
                // A flag is never left over from an older release, and its slip may cost money.
                if part.origin == Origin::Flag && finding.code == "unknown-config-key" {
                    finding.severity = Severity::Error;
                }
                findings.push(
                    finding.moved(|it| Span::new(it.start - part.offset, it.end - part.offset)),
                );
            }
            layers.push((Arc::clone(&part.source), findings));
        }
        Self {
            source: Arc::clone(&parts[0].source),
            config: Arc::new(config),
            notes,
            layers,
            broken,
        }
    }
}

/// The layer's text, and why it cannot be used, if it cannot.
fn open(layer: &Layer) -> (Arc<Source>, Option<Finding>) {
    let (text, refusal) = match &layer.content {
        Ok(bytes) => match decode(CONFIG_PATH, bytes) {
            Ok(text) => (text, None),
            Err(refusal) => (refusal.source.text().into(), Some(refusal.finding)),
        },
        Err(why) => {
            let message = format!("cannot read the config: {why}");
            let finding = Finding::error(INVALID, Span::at(0), message);
            ("".into(), Some(finding.help("make it a readable file")))
        }
    };
    (Source::new(&layer.name, text), refusal)
}

/// A table for each part, or the syntax errors of all.
fn parse(parts: &[Part]) -> Result<Vec<DeTable<'_>>, Vec<Finding>> {
    let mut tables = Vec::new();
    let mut findings = Vec::new();
    for part in parts {
        let (table, errors) = DeTable::parse_recoverable(part.source.text());
        if errors.is_empty() {
            tables.push(merge::shifted(table.into_inner(), part.offset));
            continue;
        }
        for finding in syntax::findings(&part.source, &errors) {
            findings.push(finding.moved(|span| span.shifted(part.offset)));
        }
    }
    if tables.len() == parts.len() {
        Ok(tables)
    } else {
        Err(findings)
    }
}

fn stack<'a>(tables: &[DeTable<'a>], order: &[usize], replaced: &mut Vec<Span>) -> DeTable<'a> {
    let mut root = DeTable::new();
    for &index in order {
        root = merge::overlaid(&root, &tables[index], replaced);
    }
    root
}

fn read_allows(source: &Source, notes: &mut Notes) {
    let text = source.text();
    for (at, _) in text.match_indices("zurdo:") {
        let line = source.line(source.line_index(at));
        if line.of(text).trim_start_matches([' ', '\t', '#']).len() == line.end - at {
            read_allow(text, line, notes);
        }
    }
}

/// In the order of need: later tables look at earlier ones.
pub(super) fn read(root: &mut Table<'_>) -> Config {
    let mut config = Config::default();
    agents::read(root, &mut config);
    features::read(root, &mut config);
    super::worker::read(root, &mut config);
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
