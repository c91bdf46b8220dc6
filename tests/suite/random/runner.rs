//! Writes programs into a package of their own, builds it and runs it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::program::Program;

/// Programs in one binary. More would save a little linking, and use the cores less evenly.
const BATCH: usize = 10;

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

impl Verdict {
    pub fn is_failure(&self) -> bool {
        !matches!(self, Verdict::Agrees | Verdict::Overflows)
    }

    /// The worst comes first.
    pub fn rank(&self) -> u8 {
        match self {
            Verdict::Wrong(_) => 0,
            Verdict::Crashes(_) => 1,
            Verdict::Refused(_) => 2,
            Verdict::Malformed(_) => 3,
            Verdict::Overflows | Verdict::Agrees => 4,
        }
    }
}

pub struct Runner {
    package: PathBuf,
}

impl Runner {
    pub fn new() -> Runner {
        let root = Path::new(env!("CARGO_MANIFEST_DIR"));
        let package = Path::new(env!("CARGO_TARGET_TMPDIR")).join("random");
        let manifest = format!(
            "[workspace]\n\
             [package]\nname = \"random\"\nedition = \"2024\"\n\
             [dependencies]\nad-runtime = {{ path = {:?} }}\n\
             [profile.dev]\ndebug = false\nincremental = false\n",
            root.join("ad-runtime")
        );
        write(&package.join("Cargo.toml"), &manifest);
        fs::copy(root.join("Cargo.lock"), package.join("Cargo.lock")).unwrap();
        Runner { package }
    }

    pub fn judge(&self, programs: &[Program]) -> Vec<Verdict> {
        // Bounded, so that a long search does not fill the disk.
        let rounds = programs.chunks(40 * BATCH);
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
                for &k in *members {
                    verdicts[k] = if binary.exists() {
                        Some(run(&binary, k))
                    } else {
                        blame(&errors, k)
                    };
                }
            }
            let progress = pending.iter().any(|&k| verdicts[k].is_some());
            assert!(progress, "no program is to blame for:\n{errors}");
        }
    }

    fn binary(&self, batch: usize) -> PathBuf {
        let name = format!("batch{batch}{}", std::env::consts::EXE_SUFFIX);
        self.package.join("target/debug").join(name)
    }

    /// Returns the compiler's messages, one to a line.
    fn build(&self, programs: &[Program], batches: &[&[usize]]) -> String {
        let sources = self.package.join("src/bin");
        if sources.exists() {
            fs::remove_dir_all(&sources).unwrap();
        }
        for (batch, members) in batches.iter().enumerate() {
            if self.binary(batch).exists() {
                fs::remove_file(self.binary(batch)).unwrap();
            }
            write_batch(&sources.join(format!("batch{batch}")), programs, members);
        }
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
    let mut main = String::from("#![allow(warnings)]\nmod compare;\nmod jet;\n");
    let mut arms = String::new();
    for &k in members {
        for (spelling, text) in [
            ("optimised", programs[k].optimised()),
            ("unoptimised", programs[k].unoptimised()),
            ("oracle", programs[k].oracle()),
        ] {
            write(&folder.join(format!("{spelling}{k}.rs")), &text);
            main += &format!("mod {spelling}{k};\n");
        }
        // Each further mode costs as much to compile as the gradient, so only some programs get it.
        let modes = match programs[k].lines().len() % 4 {
            0 => format!(
                "Some((|c, x, d| optimised{k}::objective::jvp(c, x, d).1,
                    |c, x, d| optimised{k}::objective::hvp(c, x, d)))"
            ),
            _ => "None".into(),
        };
        arms += &format!(
            "\"{k}\" => compare::Subject {{
                oracle: oracle{k}::objective,
                optimised: |c, x| optimised{k}::objective::value_and_grad(c, x),
                unoptimised: |c, x| unoptimised{k}::objective::value_and_grad(c, x),
                directional: {modes},
            }},\n"
        );
    }
    main += &format!(
        "fn main() {{
            match std::env::args().nth(1).unwrap().as_str() {{ {arms} _ => unreachable!() }}.report()
        }}\n"
    );
    write(&folder.join("main.rs"), &main);
    write(&folder.join("jet.rs"), include_str!("harness/jet.rs"));
    write(
        &folder.join("compare.rs"),
        include_str!("harness/compare.rs"),
    );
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
    malformed.or_else(|| first_in("optimised").map(Verdict::Refused))
}

fn run(binary: &Path, k: usize) -> Verdict {
    let output = Command::new(binary).arg(k.to_string()).output().unwrap();
    let said = String::from_utf8_lossy(&output.stdout);
    let complaint = || {
        format!(
            "{}: {}",
            output.status,
            String::from_utf8_lossy(&output.stderr)
        )
    };
    match said.lines().last() {
        None => Verdict::Malformed(complaint()),
        Some(_) if !output.status.success() => Verdict::Crashes(complaint()),
        Some("agrees") => Verdict::Agrees,
        Some("overflows") => Verdict::Overflows,
        Some(difference) => Verdict::Wrong(difference.into()),
    }
}
