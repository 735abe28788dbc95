//! What the macros add to `cargo check`: each program against the same one without its subject.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
    time::Instant,
};

use anyhow::{Context, Result, ensure};

const RUNS: usize = 3;
const STATE_FIELDS: usize = 100;

/// Prints the time that graphs of 10, 100 and 1,000 nodes and a 100-field state add.
pub(crate) fn run() -> Result<()> {
    let project = Project::create()?;
    println!("| Added to `cargo check` by | Wall time | CPU time | CPU time each |");
    println!("|---|---|---|---|");
    for nodes in [10, 100, 1000] {
        let without = state(3) + &functions(nodes);
        project.compare(
            &format!("{nodes} nodes"),
            nodes,
            &without,
            &(without.clone() + &graph(nodes)),
        )?;
    }
    project.compare(&format!("{STATE_FIELDS} fields"), STATE_FIELDS, "", &state(STATE_FIELDS))
}

fn state(fields: usize) -> String {
    let fields: String = (0..fields)
        .map(|at| match at % 3 {
            0 => format!("#[reducer(sum)] pub f{at}: u32,\n"),
            1 => format!("#[reducer(append)] pub f{at}: Vec<String>,\n"),
            _ => format!("pub f{at}: String,\n"),
        })
        .collect();
    format!("#[state]\npub struct S {{\n{fields}}}\n")
}

fn functions(nodes: usize) -> String {
    let signature = "(_: &S, _: &Context) -> NodeResult<SUpdate>";
    (0..nodes)
        .map(|at| format!("pub async fn n{at}{signature} {{ Ok(S::update().f0(1)) }}\n"))
        .collect()
}

/// A chain in which every five nodes form a limited loop, and one of them retries.
fn graph(nodes: usize) -> String {
    let (mut list, mut edges) = (String::new(), String::from("START -> n0;\n"));
    for at in 0..nodes {
        let next = if at + 1 == nodes { "END".into() } else { format!("n{}", at + 1) };
        list += &match at % 5 {
            0 => format!("#[max_visits(3)] n{at},\n"),
            1 => format!("#[retry(2)] #[timeout(10s)] n{at},\n"),
            _ => format!("n{at},\n"),
        };
        edges += &match at % 5 {
            4 => format!("n{at} -> if state.f0 > 1 {{ {next} }} else {{ n{} }};\n", at - 4),
            _ => format!("n{at} -> {next};\n"),
        };
    }
    format!("graph! {{\npub enum G(state: S) {{\n{list}}}\n{edges}}}\n")
}

#[derive(Clone, Copy)]
struct Seconds {
    wall: f64,
    cpu: f64,
}

/// A crate that depends on the runtime. It is kept, so that its dependencies are checked once.
struct Project(PathBuf);

impl Project {
    fn create() -> Result<Self> {
        let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
        let (folder, runtime) = (root.join("target/compile-time"), root.join("graph-runtime"));
        fs::create_dir_all(folder.join("src"))?;
        let manifest = format!(
            "[package]\nname = \"subject\"\nedition = \"2024\"\n[workspace]\n\
             [dependencies]\ngraph-runtime.path = {runtime:?}\n"
        );
        fs::write(folder.join("Cargo.toml"), manifest)?;
        fs::copy(root.join("Cargo.lock"), folder.join("Cargo.lock"))?;
        let project = Self(folder);
        project.check("", &[])?;
        Ok(project)
    }

    fn compare(&self, label: &str, parts: usize, without: &str, with: &str) -> Result<()> {
        let (without, with) = (self.fastest(without)?, self.fastest(with)?);
        let (wall, cpu) = (with.wall - without.wall, with.cpu - without.cpu);
        let each = 1000.0 * cpu / parts as f64;
        println!("| {label} | {wall:.2} s | {cpu:.2} s | {each:.1} ms |");
        Ok(())
    }

    fn fastest(&self, program: &str) -> Result<Seconds> {
        let mut best = Seconds { wall: f64::MAX, cpu: f64::MAX };
        for _ in 0..RUNS {
            // A compiler cache would answer in the compiler's place.
            let run = self.check(program, &[("RUSTC_WRAPPER", "")])?;
            best = Seconds { wall: best.wall.min(run.wall), cpu: best.cpu.min(run.cpu) };
        }
        Ok(best)
    }

    /// Checks `program` from scratch.
    fn check(&self, program: &str, environment: &[(&str, &str)]) -> Result<Seconds> {
        fs::write(
            self.0.join("src/lib.rs"),
            format!("pub use graph_runtime::prelude::*;\n{program}"),
        )?;
        let started = Instant::now();
        let output = Command::new("sh")
            .args(["-c", "cargo check --quiet && times"])
            .current_dir(&self.0)
            .env("CARGO_INCREMENTAL", "0")
            .envs(environment.iter().copied())
            .output()
            .context("cannot start `sh`")?;
        let wall = started.elapsed().as_secs_f64();
        ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        let times = String::from_utf8(output.stdout)?;
        let cpu = times.split_whitespace().map(seconds).sum::<Option<f64>>();
        Ok(Seconds { wall, cpu: cpu.with_context(|| format!("`times` printed {times:?}"))? })
    }
}

/// Reads the shell's `1m2.5s`.
fn seconds(time: &str) -> Option<f64> {
    let (minutes, seconds) = time.strip_suffix('s')?.split_once('m')?;
    Some(60.0 * minutes.parse::<f64>().ok()? + seconds.parse::<f64>().ok()?)
}
