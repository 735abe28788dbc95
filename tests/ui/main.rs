//! What the compiler says about wrong programs, and that unusual right ones compile and run.
//!
//! `UI_FILTER=text` runs the cases whose path contains `text`. `TRYBUILD=overwrite` rewrites the
//! snapshots.

mod long_graph;

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

/// The compiler whose wording the snapshots under `ui/rustc` hold.
const PINNED_COMPILER: &str = "rustc 1.95.";

#[test]
fn ui() {
    let cases = trybuild::TestCases::new();
    for topic in entries(Path::new("ui")).filter(|path| path.is_dir()) {
        if topic.ends_with("pass") {
            let programs =
                programs(&topic).chain(Some(long_graph::write()).filter(|path| is_selected(path)));
            programs.for_each(|program| cases.pass(program));
        } else if !topic.ends_with("rustc") {
            programs(&topic).for_each(|program| cases.compile_fail(program));
        } else if compiler_is_pinned() {
            let programs = entries(&topic).flat_map(|topic| programs(&topic));
            programs.for_each(|program| cases.compile_fail(program));
        } else {
            eprintln!("not running ui/rustc, whose snapshots are from {PINNED_COMPILER}x");
        }
    }
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let mut paths: Vec<_> =
        fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths.into_iter()
}

fn programs(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let is_rust = |path: &PathBuf| path.extension().is_some_and(|extension| extension == "rs");
    entries(folder).filter(is_rust).filter(|path| is_selected(path))
}

fn is_selected(path: &Path) -> bool {
    path.to_string_lossy().contains(&std::env::var("UI_FILTER").unwrap_or_default())
}

fn compiler_is_pinned() -> bool {
    let rustc = std::env::var_os("RUSTC").unwrap_or("rustc".into());
    let version = Command::new(rustc).arg("--version").output().unwrap().stdout;
    version.starts_with(PINNED_COMPILER.as_bytes())
}
