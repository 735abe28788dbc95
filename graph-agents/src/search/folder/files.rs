//! Which files of a folder are searched, and their text.

use std::{
    fs,
    hash::{Hash, Hasher},
    path::{Path, PathBuf},
    time::SystemTime,
};

use ignore::WalkBuilder;

use super::{NOT_A_SOURCE, markup::Format};
use crate::{ServiceError, search::one_line};

const MAX_FILE_MIB: u64 = 32;
const MAX_FOLDER_GIB: u64 = 2;
const MAX_FILES: usize = 200_000;

pub(super) struct File {
    path: PathBuf,
    bytes: u64,
    modified: Option<SystemTime>,
    /// The path inside the folder, with `/` on every system.
    pub(super) name: String,
    pub(super) format: Format,
}

/// The files to search, the smallest first, and a warning for each that cannot be.
pub(super) fn list(root: &Path) -> Result<(Vec<File>, Vec<String>), ServiceError> {
    // Inside a repository, the ignore files above its root do not apply.
    let in_repository = root.ancestors().any(|folder| folder.join(".git").exists());
    let walk = WalkBuilder::new(root).require_git(in_repository).git_global(false).build();

    let (mut files, mut warnings, mut total) = (Vec::new(), Vec::new(), 0);
    for entry in walk {
        let path = match entry {
            Ok(entry) => entry.into_path(),
            Err(error) => {
                warnings.push(one_line(&format!("could not read {error}")));
                continue;
            }
        };
        let Some(format) = Format::of(&path).filter(|_| !path.is_dir()) else { continue };
        let parts = path.strip_prefix(root).unwrap_or(&path).iter();
        let name = parts.map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/");
        let name = name.replace(char::is_control, "\u{fffd}");
        match metadata(root, &path) {
            Ok(metadata) => {
                let (bytes, modified) = (metadata.len(), metadata.modified().ok());
                total += bytes;
                files.push(File { path, bytes, modified, name, format });
            }
            Err(cause) => warnings.push(unreadable(&name, &cause)),
        }
        if files.len() > MAX_FILES || total > MAX_FOLDER_GIB << 30 {
            return Err(ServiceError::permanent(format!(
                "{root:?} holds over {MAX_FILES} documents or {MAX_FOLDER_GIB} GiB of them: \
                 choose a smaller folder"
            )));
        }
    }
    files.sort_by(|a, b| (a.bytes, &a.name).cmp(&(b.bytes, &b.name)));
    Ok((files, warnings))
}

fn metadata(root: &Path, path: &Path) -> Result<fs::Metadata, String> {
    // What is found may be sent to a model, so a link must not bring in other files.
    if path.is_symlink() && path.canonicalize().is_ok_and(|target| !target.starts_with(root)) {
        return Err("it is a link that leads out of the folder".to_owned());
    }
    let metadata = fs::metadata(path).map_err(|error| error.to_string())?;
    if !metadata.is_file() {
        // Reading a pipe would never end.
        return Err("it is not a regular file".to_owned());
    }
    if metadata.len() > MAX_FILE_MIB << 20 {
        return Err(format!("it is over {MAX_FILE_MIB} MiB"));
    }
    Ok(metadata)
}

fn unreadable(name: &str, cause: &str) -> String {
    format!("could not read {name}: {cause}")
}

/// Equal for as long as the file seems to be unchanged.
impl Hash for File {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        (&self.path, self.bytes, self.modified).hash(hasher);
    }
}

impl File {
    /// The text, which is empty for a generated file. The error is a warning for the user.
    pub(super) fn read(&self) -> Result<String, String> {
        let bytes =
            fs::read(&self.path).map_err(|error| unreadable(&self.name, &error.to_string()))?;
        let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
        if malformed || text.contains('\0') {
            return Err(unreadable(&self.name, "it is not UTF-8 text"));
        }
        Ok(match text {
            _ if text.trim_end().ends_with(NOT_A_SOURCE) => String::new(),
            // A saved terminal session has colour codes, which would stick to its words.
            _ if text.contains('\x1b') => anstream::adapter::strip_str(&text).to_string(),
            _ => text.into_owned(),
        })
    }
}
