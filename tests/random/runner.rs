//! Writes programs into a package of their own, builds it and runs it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use super::program::Program;

/// Programs in one binary. They share the runtime's generic code, but one that does not compile
/// makes the others build again.
const BATCH: usize = 30;

#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    Wrong(String),
    Crashes(String),
    Refused(String),
    /// The oracle does not build or run: the grammar is at fault, or the shrinker went too far.
    Malformed(String),
    /// Nothing can be said, since at every point the values or the work grow too large.
    Overflows,
    Agrees,
}

/// A verdict without its message. The worst comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum VerdictKind {
    Wrong,
    Crashes,
    Refused,
    Malformed,
    Overflows,
    Agrees,
}

impl Verdict {
    pub fn is_failure(&self) -> bool {
        self.kind() < VerdictKind::Overflows
    }

    pub fn kind(&self) -> VerdictKind {
        match self {
            Verdict::Wrong(_) => VerdictKind::Wrong,
            Verdict::Crashes(_) => VerdictKind::Crashes,
            Verdict::Refused(_) => VerdictKind::Refused,
            Verdict::Malformed(_) => VerdictKind::Malformed,
            Verdict::Overflows => VerdictKind::Overflows,
            Verdict::Agrees => VerdictKind::Agrees,
        }
    }
}

/// What watches a program's use of memory.
#[derive(Clone, Copy)]
pub enum Watcher {
    Nothing,
    Valgrind,
}

pub struct Runner {
    package: PathBuf,
    /// Without its binaries.
    manifest: String,
    watcher: Watcher,
}

impl Runner {
    /// Tests the `ad-runtime` of the checkout at `root`.
    pub fn new(root: &Path, watcher: Watcher) -> Runner {
        let package = Path::new(env!("CARGO_TARGET_TMPDIR")).join("random");
        let manifest = format!(
            "[workspace]\n\
             [package]\nname = \"random\"\nedition = \"2024\"\nautobins = false\n\
             [dependencies]\nad-runtime = {{ path = {:?} }}\n\
             [profile.dev]\ndebug = false\nincremental = false\ncodegen-units = 1\n",
            root.join("ad-runtime")
        );
        fs::create_dir_all(&package).unwrap();
        fs::copy(root.join("Cargo.lock"), package.join("Cargo.lock")).unwrap();
        Runner {
            package,
            manifest,
            watcher,
        }
    }

    /// Keeps a program's source, and says where.
    pub fn keep(&self, name: &str, program: &Program) -> PathBuf {
        let path = self.package.join(format!("failures/{name}.rs"));
        write(&path, &program.source());
        path
    }

    pub fn judge(&self, programs: &[Program]) -> Vec<Verdict> {
        // Bounded, so that a long search does not fill the disk.
        let rounds = programs.chunks(20 * BATCH);
        rounds.flat_map(|round| self.round(round)).collect()
    }

    /// A program that does not compile holds up its batch, which is then built again without it.
    fn round(&self, programs: &[Program]) -> Vec<Verdict> {
        let mut verdicts: Vec<Option<Verdict>> = vec![None; programs.len()];
        loop {
            let pending: Vec<usize> = (0..programs.len())
                .filter(|&k| verdicts[k].is_none())
                .collect();
            if pending.is_empty() {
                return verdicts.into_iter().flatten().collect();
            }
            let batches: Vec<&[usize]> = pending.chunks(BATCH).collect();
            let errors = self.build(programs, &batches);
            for (batch, members) in batches.iter().enumerate() {
                let binary = self.binary(batch);
                if binary.exists() {
                    let found = members.iter().zip(self.run(&binary, members));
                    found.for_each(|(&k, verdict)| verdicts[k] = Some(verdict));
                } else {
                    (members.iter()).for_each(|&k| verdicts[k] = blame(&errors, k));
                }
            }
            let progress = pending.iter().any(|&k| verdicts[k].is_some());
            assert!(progress, "no program is to blame for:\n{errors}");
        }
    }

    /// One process runs them, up to the first that fails, which may have corrupted its memory.
    fn run(&self, binary: &Path, members: &[usize]) -> Vec<Verdict> {
        let mut command = match self.watcher {
            Watcher::Nothing => Command::new(binary),
            Watcher::Valgrind => {
                let mut valgrind = Command::new("valgrind");
                valgrind.args(["--quiet", "--error-exitcode=9", "--exit-on-first-error=yes"]);
                valgrind.arg(binary);
                valgrind
            }
        };
        command.env("RUST_BACKTRACE", "0");
        command.args(members.iter().map(usize::to_string));
        let output = (command.output()).unwrap_or_else(|error| panic!("{command:?}: {error}"));
        let mut verdicts = read(&output, members.len());
        if let Some(failure) = verdicts.iter().position(Verdict::is_failure) {
            verdicts.truncate(failure + 1);
        }
        if verdicts.len() < members.len() {
            verdicts.extend(self.run(binary, &members[verdicts.len()..]));
        }
        verdicts
    }

    fn binary(&self, batch: usize) -> PathBuf {
        let name = format!("batch{batch}{}", std::env::consts::EXE_SUFFIX);
        self.package.join("target/debug").join(name)
    }

    /// Returns the compiler's messages, one to a line.
    fn build(&self, programs: &[Program], batches: &[&[usize]]) -> String {
        let mut manifest = self.manifest.clone();
        for (batch, members) in batches.iter().enumerate() {
            // The macro reads the folder beside the manifest, so no two batches share one.
            let sources = self.package.join(format!("batch{batch}"));
            if sources.exists() {
                fs::remove_dir_all(&sources).unwrap();
            }
            if self.binary(batch).exists() {
                fs::remove_file(self.binary(batch)).unwrap();
            }
            write_batch(&sources, programs, members);
            manifest +=
                &format!("[[bin]]\nname = \"batch{batch}\"\npath = \"batch{batch}/main.rs\"\n");
        }
        write(&self.package.join("Cargo.toml"), &manifest);
        let output = Command::new(env!("CARGO"))
            .args(["build", "--offline", "--quiet", "--keep-going"])
            .args([
                "--message-format=short",
                "--color=never",
                "--target-dir=target",
            ])
            .current_dir(&self.package)
            .output()
            .expect("cargo should start");
        String::from_utf8_lossy(&output.stderr).into_owned()
    }
}

fn write_batch(folder: &Path, programs: &[Program], members: &[usize]) {
    let mut main = String::from("#![allow(warnings)]\n#![forbid(unsafe_code)]\n");
    for (module, text) in [
        ("compare", include_str!("harness/compare.rs")),
        ("jet", include_str!("harness/jet.rs")),
        ("trace", include_str!("harness/trace.rs")),
    ] {
        write(&folder.join(format!("{module}.rs")), text);
        main += &format!("mod {module};\n");
    }
    let mut arms = String::new();
    for &k in members {
        write(
            &folder.join(format!("program{k}.rs")),
            &programs[k].source(),
        );
        write(&folder.join(format!("oracle{k}.rs")), &programs[k].oracle());
        main += &format!("mod program{k};\nmod oracle{k};\n");
        let square = (programs[k].square()).map_or(String::new(), |name| format!(", {name}"));
        arms += &format!("\"{k}\" => random_subject!(program{k}, oracle{k}{square}),\n");
    }
    main += &format!("fn main() {{ compare::main(|k| match k {{\n{arms}_ => panic!() }}) }}\n");
    write(&folder.join("main.rs"), &main);
}

fn write(path: &Path, text: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}

fn blame(errors: &str, k: usize) -> Option<Verdict> {
    let first_in = |spelling: &str| {
        let file = format!("{spelling}{k}.rs:");
        let line = (errors.lines()).find(|line| line.contains(&file) && line.contains("error"))?;
        Some(line.chars().take(400).collect())
    };
    let malformed = first_in("oracle").map(Verdict::Malformed);
    malformed.or_else(|| first_in("program").map(Verdict::Refused))
}

/// The verdict on each of `count` programs, as far as their process has come.
fn read(output: &Output, count: usize) -> Vec<Verdict> {
    let said = String::from_utf8_lossy(&output.stdout);
    let verdict = |finding| match finding {
        "agrees" => Verdict::Agrees,
        "overflows" => Verdict::Overflows,
        "misspelt" => Verdict::Malformed("the oracle's value is not the plain one".into()),
        difference => Verdict::Wrong(difference.into()),
    };
    let findings = said.lines().filter_map(|line| line.strip_prefix("# "));
    let mut verdicts: Vec<Verdict> = findings.map(verdict).collect();
    if !output.status.success() || verdicts.len() < count {
        let complaint = String::from_utf8_lossy(&output.stderr);
        let complaint = format!("{}: {complaint:.600}", output.status);
        // A crash on the way out counts against the last.
        verdicts.truncate(count - 1);
        let oracle_ran = said.matches("= the oracle ran").count() > verdicts.len();
        verdicts.push(match oracle_ran {
            true => Verdict::Crashes(complaint),
            false => Verdict::Malformed(complaint),
        });
    }
    verdicts
}
