//! The specifiers of TypeScript and JavaScript: relative paths, `tsconfig.json`, and the packages of a workspace.

use super::{Value, above, module_in, only_or_own, packages};
use crate::language::{Family, file_name, folder, folders, join};
use crate::view::FileId;
use crate::{Language, View};

const PACKAGE: &str = "package.json";
const TYPESCRIPT_FIRST: [&str; 9] = ["ts", "tsx", "d.ts", "js", "jsx", "mts", "cts", "mjs", "cjs"];
const JAVASCRIPT_FIRST: [&str; 9] = ["js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts", "d.ts"];
/// Where projects keep their `paths`. Vite's `tsconfig.json` only refers to `tsconfig.app.json`.
const CONFIGS: [&str; 3] = ["tsconfig.json", "tsconfig.app.json", "jsconfig.json"];
const ASSETS: [&str; 10] = [
    "css", "scss", "less", "json", "svg", "png", "jpg", "gif", "webp", "html",
];
/// `extends` can go round in a circle.
const MAX_CONFIGS: usize = 16;

pub(super) fn imported<'v>(view: &'v View, file: FileId, specifier: &str) -> Value<'v> {
    let importer = Importer { view, file };
    let found = match specifier.starts_with('.') {
        true => importer.module_at(&join(folder(view.path(file)), specifier)),
        false => importer
            .through_tsconfig(specifier)
            .or_else(|| importer.in_package(specifier)),
    };
    // A bundler's alias can lead anywhere, so only what looks like another's package is taken for one.
    let first = specifier
        .split('/')
        .next()
        .unwrap_or_default()
        .trim_start_matches('@');
    let is_foreign =
        || first.starts_with(char::is_alphanumeric) && !view.has_path_part(Family::Script, first);
    let is_asset = || {
        specifier
            .rsplit_once('.')
            .is_some_and(|(_, extension)| ASSETS.contains(&extension))
    };
    found.unwrap_or_else(|| {
        if is_asset() || is_foreign() {
            Value::Outside(0)
        } else {
            Value::Unknown
        }
    })
}

struct Importer<'v> {
    view: &'v View,
    file: FileId,
}

impl Importer<'_> {
    fn module_at(&self, path: &str) -> Option<Value<'static>> {
        let through_package = || {
            let manifest = self.view.manifest(self.view.find(&join(path, PACKAGE))?);
            manifest
                .entries
                .iter()
                .find_map(|entry| self.file_at(&join(path, entry)))
        };
        self.file_at(path)
            .or_else(through_package)
            .or_else(|| self.file_at(&join(path, "index")))
    }

    fn file_at(&self, path: &str) -> Option<Value<'static>> {
        let is_typescript = Language::of(self.view.path(self.file)) == Some(Language::TypeScript);
        let with = |base: &str, extensions: &[&str]| {
            extensions
                .iter()
                .find_map(|extension| module_in(self.view, &format!("{base}.{extension}")))
        };
        // TypeScript imports a file by the name that it will have when compiled.
        let source = || match path.rsplit_once('.')? {
            (base, "js" | "jsx") => with(base, &["ts", "tsx", "d.ts"]),
            (base, "mjs") => with(base, &["mts", "d.mts"]),
            (base, "cjs") => with(base, &["cts", "d.cts"]),
            _ => None,
        };
        let exact = || {
            Language::of(path)
                .filter(|it| it.family() == Family::Script)
                .and_then(|_| module_in(self.view, path))
        };
        match is_typescript {
            true => source()
                .or_else(exact)
                .or_else(|| with(path, &TYPESCRIPT_FIRST)),
            false => exact()
                .or_else(source)
                .or_else(|| with(path, &JAVASCRIPT_FIRST)),
        }
    }

    fn through_tsconfig(&self, specifier: &str) -> Option<Value<'static>> {
        let view = self.view;
        let configs_in = |folder: &str| {
            CONFIGS
                .iter()
                .filter_map(|name| view.find(&join(folder, name)))
                .collect()
        };
        let mut configs: Vec<FileId> = folders(view.path(self.file))
            .map(configs_in)
            .find(|it: &Vec<_>| !it.is_empty())?;
        for at in 0..MAX_CONFIGS {
            let Some(&config) = configs.get(at) else {
                break;
            };
            let paths = view
                .manifest(config)
                .extends
                .iter()
                .rev()
                .map(|it| join(folder(view.path(config)), it));
            let extended = paths.filter_map(|path| {
                view.find(&path)
                    .or_else(|| view.find(&format!("{path}.json")))
            });
            configs
                .extend(extended.filter(|&other| file_name(view.path(other)).ends_with(".json")));
        }
        let base_of = |&config: &FileId| {
            Some(join(
                folder(view.path(config)),
                view.manifest(config).base_url.as_ref()?,
            ))
        };
        let base = configs.iter().find_map(base_of);
        let mapped = configs
            .iter()
            .find(|&&config| !view.manifest(config).paths.is_empty())
            .and_then(|&config| {
                self.mapped(
                    config,
                    base.as_deref().unwrap_or(folder(view.path(config))),
                    specifier,
                )
            });
        mapped.or_else(|| self.module_at(&join(&base?, specifier)))
    }

    /// Through the pattern of `manifest` that matches the most of `specifier`.
    fn mapped(&self, manifest: FileId, base: &str, specifier: &str) -> Option<Value<'static>> {
        let matches =
            self.view.manifest(manifest).paths.iter().filter_map(
                |(pattern, targets)| match pattern.split_once('*') {
                    Some((before, after)) => Some((
                        before.len(),
                        specifier.strip_prefix(before)?.strip_suffix(after)?,
                        targets,
                    )),
                    None => (pattern == specifier).then_some((usize::MAX, "", targets)),
                },
            );
        let (_, star, targets) = matches.max_by_key(|(matched, ..)| *matched)?;
        targets
            .iter()
            .find_map(|target| self.module_at(&join(base, &target.replacen('*', star, 1))))
    }

    fn in_package(&self, specifier: &str) -> Option<Value<'static>> {
        let view = self.view;
        if specifier.starts_with('#') {
            let own = above(view, self.file, PACKAGE).next()?;
            return self.mapped(own, folder(view.path(own)), specifier);
        }
        let end = specifier
            .match_indices('/')
            .nth(usize::from(specifier.starts_with('@')));
        let (name, rest) = specifier.split_at(end.map_or(specifier.len(), |(at, _)| at));
        let manifests = Some(packages(view, PACKAGE, name)).filter(|found| !found.is_empty())?;
        let Some(manifest) = only_or_own(view, self.file, &manifests) else {
            return Some(Value::Unknown);
        };
        let package = folder(view.path(manifest));
        // What a manifest names is often built from `src`, and ignored.
        let by_layout = || {
            [package.to_owned(), join(package, "src")]
                .iter()
                .find_map(|it| self.module_at(&join(it, rest)))
        };
        Some(
            self.mapped(manifest, package, &format!(".{rest}"))
                .or_else(by_layout)
                .unwrap_or(Value::Unknown),
        )
    }
}
