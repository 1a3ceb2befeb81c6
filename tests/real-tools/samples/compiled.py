"""Rust, Go, CTest, Maven and Gradle."""

from .cases import Cases, Samples, usual

RUST = {
    "Cargo.toml": '[package]\nname = "shop"\nedition = "2021"\n[[test]]\nname = "own"\nharness = false\ntest = false\n',
    "src/lib.rs": "/// ```\n/// assert_eq!(shop::ONE, 1);\n/// ```\npub const ONE: u8 = 1;\n"
    "#[test]\nfn first() {}\n#[test]\n#[ignore]\nfn later() {}\n",
    "tests/a.rs": """#[test]
fn second() {
    match std::env::var("CASE").as_deref() {
        Ok("fail") => panic!("wrong"),
        Ok("exit") => std::process::exit(0),
        _ => {}
    }
}
""",
    "tests/b.rs": """#[test]
fn child() {
    if std::env::var("CASE").as_deref() == Ok("child") { std::process::exit(0) }
}
#[test]
fn parent() {
    if std::env::var("CASE").as_deref() != Ok("nested") { return }
    let this = std::env::current_exe().unwrap();
    std::process::Command::new(this).arg("child").env("CASE", "child").status().unwrap();
}
""",
    "tests/own.rs": 'fn main() { println!("1 scenario (1 passed)"); }\n',
}
GO = {
    "go.mod": "module example.com/shop\n\ngo 1.22\n",
    "bare/bare.go": "package bare\n\nfunc One() int { return 1 }\n",
    "shop_test.go": """package shop

import ("os"; "syscall"; "testing")

func TestFirst(t *testing.T) {
	if os.Getenv("CASE") == "skip" { t.Skip() }
}

func TestSecond(t *testing.T) {
	switch os.Getenv("CASE") {
	case "skip": t.Skip()
	case "fail": t.Fatal("wrong")
	case "exit": syscall.Exit(0)
	}
}
""",
}
GO_SUBTESTS = {
    "go.mod": GO["go.mod"],
    "shop_test.go": """package shop

import ("os"; "testing")

func TestTable(t *testing.T) {
	t.Run("first", func(t *testing.T) {
		if os.Getenv("CASE") == "skip" { t.Skip() }
		t.Run("inner", func(t *testing.T) {})
	})
	t.Run("second", func(t *testing.T) {
		if os.Getenv("CASE") != "pass" { t.Skip() }
	})
}
""",
}
CMAKE = {
    "CMakeLists.txt": """cmake_minimum_required(VERSION 3.21)
project(shop NONE)
enable_testing()
add_test(NAME first COMMAND sh -c "test $CASE != skip || exit 77")
add_test(NAME second COMMAND sh -c "test $CASE != skip || exit 77; test $CASE != fail")
add_test(NAME later COMMAND true)
set_tests_properties(first second PROPERTIES SKIP_RETURN_CODE 77)
set_tests_properties(later PROPERTIES DISABLED TRUE)
""",
}
JAVA = {
    "src/test/java/ShopTest.java": """import org.junit.*;
public class ShopTest {
  static boolean is(String name) { return name.equals(System.getenv("CASE")); }
  @Test public void first() { Assume.assumeFalse(is("skip")); }
  @Test public void second() { Assume.assumeFalse(is("skip")); Assert.assertFalse(is("fail")); }
}
""",
    "src/test/java/LaterTest.java": """import org.junit.*;
public class LaterTest { @Test @Ignore public void later() {} }
""",
}
# These are the releases in Debian's own Maven repository.
MAVEN = {
    ".mvn/maven.config": "--offline\n-Dmaven.repo.local=/usr/share/maven-repo\n",
    "pom.xml": """<project><modelVersion>4.0.0</modelVersion>
<groupId>shop</groupId><artifactId>shop</artifactId><version>1</version>
<properties>
  <maven.compiler.source>8</maven.compiler.source><maven.compiler.target>8</maven.compiler.target>
</properties>
<dependencies><dependency>
  <groupId>junit</groupId><artifactId>junit</artifactId><version>4.x</version>
</dependency></dependencies>
<build><plugins>
  <plugin><artifactId>maven-resources-plugin</artifactId><version>3.3.0</version></plugin>
  <plugin><artifactId>maven-compiler-plugin</artifactId><version>3.10.1</version></plugin>
  <plugin><artifactId>maven-surefire-plugin</artifactId><version>2.22.3</version></plugin>
</plugins></build></project>
""",
}
GRADLE = {
    "settings.gradle": "rootProject.name = 'shop'\n",
    "build.gradle": """plugins { id 'java' }
dependencies {
  testImplementation files('/usr/share/java/junit4.jar', '/usr/share/java/hamcrest.jar')
}
test { ignoreFailures = true; inputs.property('case', System.getenv('CASE')) }
""",
}


def libtest(style: str, command: str) -> Cases:
    return [
        *usual(style, command, "nothing", "pass fail exit"),
        (f"skip/{style}", f"{command} later"),
    ]


SAMPLES: Samples = {
    "libtest": [
        (
            RUST,
            libtest("plain", "cargo test")
            + libtest("quiet", "cargo test -q")
            + usual("colour", "cargo test -- --color always", "nothing", "pass fail")
            + [
                ("pass/doc", "cargo test --doc"),
                ("pass/no-run", "cargo test --no-run"),
                ("pass/list", "cargo test -- --list"),
                ("pass/own-harness", "cargo test --test own"),
                ("pass/bench", "cargo bench --lib"),
                ("nested/plain", "cargo test --test b"),
            ],
        ),
        (RUST | {"tests/a.rs": "fn broken("}, [("fail/compile", "cargo test")]),
    ],
    "nextest": [
        (
            RUST,
            libtest("plain", "cargo nextest run --no-tests=pass")
            + usual("colour", "cargo nextest run --no-tests=pass", "nothing", "pass fail")
            + [
                ("exit/no-capture", "cargo nextest run --no-capture"),
                ("pass/list", "cargo nextest list"),
            ],
        )
    ],
    "go": [
        (
            GO,
            usual("plain", "go test ./...", "-run Nothing")
            + usual("cached", "go test ./...", "-run Nothing", "pass")
            + usual("verbose", "go test -count=1 -v ./...", "-run Nothing")
            + usual("json", "go test -count=1 -json ./...", "-run Nothing")
            + usual("here", "go test", "-run Nothing", "pass fail")
            + usual("cover", "go test -cover ./...", "-run Nothing", "pass")
            + [("pass/no-test-files", "go test ./bare")],
        )
    ],
    "nextest-stress": [
        (RUST, libtest("count", "cargo nextest run --no-tests=pass --stress-count 2")),
    ],
    "go-subtests": [
        (
            GO_SUBTESTS,
            usual("plain", "go test -count=1 ./...", "-run Table/nothing", "pass")
            + usual("verbose", "go test -count=1 -v ./...", "-run Table/nothing", "pass skip some")
            + usual("json", "go test -count=1 -json ./...", "-run Table/nothing", "pass skip some")
            + usual("here", "go test -v", "-run Table/nothing", "pass")
            + usual("cover", "go test -count=1 -v -cover .", "-run Table/nothing", "pass")
            + [("pass/one", "go test -count=1 -v -run Table/second .")],
        )
    ],
    "ctest": [
        (
            CMAKE,
            [("set-up", "cmake -B build")]
            + usual("plain", "ctest --test-dir build", "-R nothing", "pass fail skip")
            + usual("verbose", "ctest --test-dir build -V", "-R nothing", "pass fail skip")
            + usual("progress", "ctest --test-dir build --progress", None, "pass skip")
            + usual("target", "make -C build test", None, "pass skip")
            + [
                ("skip/disabled", "ctest --test-dir build -R later"),
                ("none/not-built", "ctest"),
                ("pass/list", "ctest --test-dir build -N"),
                ("pass/quiet", "ctest --test-dir build -Q"),
            ],
        )
    ],
    "maven": [
        (
            MAVEN | JAVA,
            usual("plain", "mvn test", "-DskipTests", "pass fail")
            + usual("quiet", "mvn -q test", "-DskipTests", "pass skip")
            + [
                ("skip/ignored", "mvn -B test -Dtest=LaterTest"),
                ("fail/ignored", "mvn -B test -Dmaven.test.failure.ignore"),
                ("none/filter", "mvn -B test -Dtest=Nothing -DfailIfNoTests=false"),
            ],
        ),
        (MAVEN, [("none/no-files", "mvn -B test"), ("pass/compile", "mvn -B test-compile")]),
    ],
    "gradle": [
        (
            GRADLE | JAVA,
            usual("plain", "gradle test", None, "pass fail skip")
            + [("skip/up-to-date", "gradle test"), ("pass/quiet", "gradle -q test")],
        ),
        (
            GRADLE,
            [
                ("none/no-files", "gradle test"),
                ("pass/build", "gradle build"),
                ("set-up", "gradle --stop"),
            ],
        ),
    ],
}
