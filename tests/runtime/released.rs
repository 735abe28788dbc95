//! What released versions have stored. Every later version must keep opening it.

use std::path::{Path, PathBuf};

use graph_runtime::prelude::*;

use crate::workload::{assert_populated, populate, runner};

const FORMATS: [&str; 1] = ["format-1"];

fn fixture(format: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures").join(format)
}

fn copy(from: &Path, to: &Path) {
    for entry in from.read_dir().unwrap().map(Result::unwrap) {
        let to = to.join(entry.file_name());
        if entry.path().is_dir() {
            std::fs::create_dir(&to).unwrap();
            copy(&entry.path(), &to);
        } else {
            std::fs::copy(entry.path(), to).unwrap();
        }
    }
}

#[tokio::test]
async fn a_released_store_opens_whole_and_its_threads_go_on() {
    for format in FORMATS {
        let folder = tempfile::tempdir().unwrap();
        copy(&fixture(format).join("store"), folder.path());
        assert_populated(&runner(SledStore::open(folder.path()).unwrap())).await;
    }
}

#[tokio::test]
async fn a_released_export_imports_whole_and_its_threads_go_on() {
    for format in FORMATS {
        let export = std::fs::read(fixture(format).join("export.jsonl")).unwrap();
        let target = runner(MemoryStore::new());
        target.import(&*export).await.unwrap();
        assert_populated(&target).await;
    }
}

#[tokio::test]
#[ignore = "writes the fixture of a new format, once, after its name is added to FORMATS"]
async fn write_the_newest_fixture() {
    let folder = fixture(FORMATS[FORMATS.len() - 1]);
    std::fs::create_dir(&folder).expect("a released fixture is never written again");
    let source = runner(SledStore::open(folder.join("store")).unwrap());
    populate(&source).await;
    source.export(std::fs::File::create(folder.join("export.jsonl")).unwrap()).await.unwrap();
}
