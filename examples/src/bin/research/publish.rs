//! The published file.

use std::{
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
};

use anyhow::Context;
use graph_agents::search::NOT_A_SOURCE;

/// Leaves room for a number and the extension in the usual limit of 255.
const MAX_STEM_BYTES: usize = 200;

/// Writes `<thread>.md`, whole or not at all, or `<thread>-2.md` and so on if that name is taken.
pub(crate) fn write_new_file(folder: &Path, thread: &str, draft: &str) -> anyhow::Result<PathBuf> {
    let text = format!("{}\n\n{NOT_A_SOURCE}\n", draft.trim_end());
    write(folder, &file_stem(thread), &text)
        .with_context(|| format!("cannot publish in {folder:?}"))
}

fn write(folder: &Path, stem: &str, text: &str) -> io::Result<PathBuf> {
    fs::create_dir_all(folder)?;
    // `create_new` gives the usual permissions, where a temporary file's would be private.
    let mut file = tempfile::Builder::new().make_in(folder, |path| fs::File::create_new(path))?;
    file.write_all(text.as_bytes())?;
    file.as_file().sync_all()?;

    let (mut path, mut number) = (folder.join(format!("{stem}.md")), 1);
    // A run that crashed just after publishing finds its own file.
    while !holds(&path, text) {
        match file.persist_noclobber(&path) {
            Ok(_) => break,
            Err(taken) if taken.error.kind() == io::ErrorKind::AlreadyExists => file = taken.file,
            Err(failed) => return Err(failed.error),
        }
        number += 1;
        path.set_file_name(format!("{stem}-{number}.md"));
    }
    // The thread is about to say that the file exists, so its name must outlast a power cut.
    #[cfg(unix)]
    fs::File::open(folder)?.sync_all()?;
    Ok(path)
}

fn holds(path: &Path, text: &str) -> bool {
    path.symlink_metadata().is_ok_and(|file| file.is_file() && file.len() == text.len() as u64)
        && fs::read(path).is_ok_and(|bytes| bytes == text.as_bytes())
}

/// The id, with `%2F` and the like for whatever could leave the folder, hide the file or be taken
/// for an option.
fn file_stem(thread: &str) -> String {
    let mut stem = String::new();
    for c in thread.chars() {
        if c.is_alphanumeric() || c == '_' || (matches!(c, '-' | '.' | ' ') && !stem.is_empty()) {
            stem.push(c);
        } else {
            stem.extend(c.to_string().bytes().map(|byte| format!("%{byte:02X}")));
        }
    }
    stem.truncate(stem.floor_char_boundary(MAX_STEM_BYTES));
    stem
}
