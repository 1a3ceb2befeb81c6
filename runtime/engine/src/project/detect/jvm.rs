//! Maven and Gradle modules, with JaCoCo. The build files need no change, and reports stay in the
//! build's own folder.

use zurdo_compiler::SuiteFormat;

use super::tests_command::reporter;
use super::{Ecosystem, Folder, Source, TestsCommand, Way, no_other_folders};

pub(super) const MAVEN: Ecosystem = Ecosystem {
    name: "maven",
    manifests: &["pom.xml"],
    other_folders: no_other_folders,
    ways: maven,
};
pub(super) const GRADLE: Ecosystem = Ecosystem {
    name: "gradle",
    manifests: GRADLE_MANIFESTS,
    other_folders: no_other_folders,
    ways: gradle,
};

const GRADLE_MANIFESTS: &[&str] = &["build.gradle", "build.gradle.kts"];
const INCLUDE: &str = "src/**/*.{java,kt,groovy,scala}";
const EXCLUDE: &[&str] = &["src/{test*,*Test,it,jmh,site,docs,examples}/**"];
/// JaCoCo refuses classes of a Java that is newer than itself. `jacoco.gradle` names it too.
const MAVEN_PLUGIN: &str = "org.jacoco:jacoco-maven-plugin:0.8.16";

fn maven(folder: &Folder, name: &str) -> Vec<Way> {
    if folder
        .read("pom.xml")
        .contains("<packaging>pom</packaging>")
    {
        return Vec::new();
    }
    // A module builds only with the siblings that it depends on.
    let top = folder
        .ancestors()
        .skip(1)
        .filter(|above| above.read("pom.xml").contains("<module>"))
        .last();
    let selection = match top {
        Some(top) => format!(" -pl {} -am", top.reach(folder.path)),
        None => String::new(),
    };
    let top = top.unwrap_or(*folder);
    let mvn = if top.has("mvnw") { "./mvnw" } else { "mvn" };
    let results = folder.join("target/surefire-reports");
    let run = format!(
        "{} {mvn} -B -q{selection} -Dmaven.test.failure.ignore -Dsurefire.skipAfterFailureCount=0",
        wrapper(&top, folder, &results)
    );
    let tests = TestsCommand {
        name: name.to_owned(),
        runner: "Maven",
        command: top.script(&[&format!("{run} test")]),
        format: SuiteFormat::Junit,
        report: Some(results),
        paths: Vec::new(),
        probe: top.script(&[&format!("{mvn} --version")]),
    };
    let report = folder.join("target/site/jacoco/jacoco.xml");
    let measured = format!(
        "{run} \\\n  -Djacoco.append=false {MAVEN_PLUGIN}:prepare-agent test {MAVEN_PLUGIN}:report"
    );
    let source = Source {
        command: top.script(&[&always_reporting(&measured, &top.reach(&report))]),
        report,
        probe: tests.probe.clone(),
        hint: "install a JDK and Maven".to_owned(),
        ..Source::new(name, folder, "jacoco", INCLUDE, EXCLUDE)
    };
    vec![Way { tests, source }]
}

fn gradle(folder: &Folder, name: &str) -> Vec<Way> {
    let is_inner_manifest = |path: &str| {
        path.rsplit_once('/')
            .is_some_and(|(_, name)| GRADLE_MANIFESTS.contains(&name))
    };
    let only_gathers_modules = !folder.has("src") && folder.contents().any(is_inner_manifest);
    // Android has tasks of its own.
    if only_gathers_modules
        || folder.has("src/main/AndroidManifest.xml")
        || folder.path.ends_with("buildSrc")
    {
        return Vec::new();
    }
    let gradle = match folder.nearest_with("gradlew") {
        Some(above) => format!("./{}", folder.reach(&above.join("gradlew"))),
        None => "gradle".to_owned(),
    };
    let results = folder.join("build/test-results/test");
    let run = format!(
        "{} {gradle} --continue --init-script {}",
        wrapper(folder, folder, &results),
        folder.reach(&reporter("tests.gradle"))
    );
    let tests = TestsCommand {
        name: name.to_owned(),
        runner: "Gradle",
        command: folder.script(&[&format!("{run} test")]),
        format: SuiteFormat::Junit,
        report: Some(results),
        paths: Vec::new(),
        probe: folder.script(&[&format!("java -version && command -v {gradle}")]),
    };
    let report = "build/reports/jacoco/test/jacocoTestReport.xml";
    let jacoco = folder.reach(&reporter("jacoco.gradle"));
    let measured = format!("{run} \\\n  --init-script {jacoco} test jacocoTestReport");
    let source = Source {
        command: folder.script(&[&always_reporting(&measured, report)]),
        report: folder.join(report),
        probe: tests.probe.clone(),
        hint: "install a JDK and Gradle".to_owned(),
        ..Source::new(name, folder, "jacoco", INCLUDE, EXCLUDE)
    };
    vec![Way { tests, source }]
}

/// What goes before a build command in `start`, so that `module` always gets a report in `results`.
fn wrapper(start: &Folder, module: &Folder, results: &str) -> String {
    format!(
        "sh {} {} {} \\\n ",
        start.reach(&reporter("jvm.sh")),
        start.reach(results),
        start.reach(&module.join("src/test"))
    )
}

/// JaCoCo writes no report if no test ran, so an empty one takes its place.
fn always_reporting(command: &str, report: &str) -> String {
    format!(
        "report={report}; rm -f \"$report\"\n{command} || exit\n\
         mkdir -p \"${{report%/*}}\"; test -s \"$report\" || echo '<report/>' >\"$report\""
    )
}
