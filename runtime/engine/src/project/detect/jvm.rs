//! Maven and Gradle modules, with JaCoCo. The build files need no change, and reports stay in the
//! build's own folder.

use super::{Ecosystem, Folder, Source};

pub(super) const MAVEN: Ecosystem = Ecosystem {
    manifests: &["pom.xml"],
    sources: maven,
};
pub(super) const GRADLE: Ecosystem = Ecosystem {
    manifests: GRADLE_MANIFESTS,
    sources: gradle,
};

const GRADLE_MANIFESTS: &[&str] = &["build.gradle", "build.gradle.kts"];
const INCLUDE: &str = "src/**/*.{java,kt,groovy,scala}";
const EXCLUDE: &[&str] = &["src/{test*,*Test,it}/**"];
const MAVEN_PLUGIN: &str = "org.jacoco:jacoco-maven-plugin:0.8.13";
const GRADLE_INIT_SCRIPT: &str = "allprojects { plugins.withId('java') {
  apply plugin: 'jacoco'
  tasks.withType(Test).configureEach { ignoreFailures = true }
  tasks.withType(JacocoReport).configureEach { reports.xml.required = true }
} }";

fn maven(folder: &Folder) -> Vec<Source> {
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
    let report = folder.join("target/site/jacoco/jacoco.xml");
    let command = top.script(&[
        &format!("{mvn} -B -q{selection} -Dmaven.test.failure.ignore -Djacoco.append=false \\"),
        &format!("  {MAVEN_PLUGIN}:prepare-agent test {MAVEN_PLUGIN}:report"),
        &format!("test -s {}", top.reach(&report)),
    ]);
    vec![Source {
        command,
        report,
        probe: top.script(&[&format!("{mvn} --version")]),
        hint: "install a JDK and Maven".to_owned(),
        ..Source::new("maven", folder, "jacoco", INCLUDE, EXCLUDE)
    }]
}

fn gradle(folder: &Folder) -> Vec<Source> {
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
    let source = Source::new("gradle", folder, "jacoco", INCLUDE, EXCLUDE);
    let wrapper = folder.ancestors().find(|above| above.has("gradlew"));
    let gradle = match wrapper {
        Some(above) => format!("./{}", folder.reach(&above.join("gradlew"))),
        None => "gradle".to_owned(),
    };
    let report = "build/reports/jacoco/test/jacocoTestReport.xml";
    let command = source.script(
        folder,
        &[
            &format!("cat >\"$out/jacoco.gradle\" <<'END'\n{GRADLE_INIT_SCRIPT}\nEND"),
            &format!(r#"{gradle} --init-script "$out/jacoco.gradle" test jacocoTestReport"#),
            &format!("test -s {report}"),
        ],
    );
    let probe = folder.script(&[&format!("java -version && command -v {gradle}")]);
    vec![Source {
        command,
        report: folder.join(report),
        probe,
        hint: "install a JDK and Gradle".to_owned(),
        ..source
    }]
}
