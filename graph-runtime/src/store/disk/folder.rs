//! The store's folder: whose it is, who holds it, and how it comes to be.

use std::{
    fs::{self, File, TryLockError},
    io::{
        self,
        ErrorKind::{NotADirectory, NotFound},
        Write,
    },
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use super::fault::{Fault, Outcome};

/// The version of everything in the folder, sled's own files included.
pub(super) const FORMAT: u32 = 1;
const FORMAT_LABEL: &str = "graph-runtime store, format ";

const LOCK: &str = "graph-store.lock";
/// A new store is built here and then renamed, so that a crash leaves all of it or none.
const UNFINISHED: &str = "graph-store.new";
const DATA: &str = "data";
/// What a folder may hold and still count as empty.
const HARMLESS: [&str; 5] = ["desktop.ini", "lost+found", ".DS_Store", ".gitignore", ".gitkeep"];

/// Long enough for a short command in another process to finish.
const HOLDER_PATIENCE: Duration = Duration::from_secs(1);

/// A store's folder, which no one else can open until this is dropped.
pub(super) struct Folder {
    data: PathBuf,
    lock: File,
}

impl Folder {
    /// Locks the store at `path`. If there is none yet, `create` fills a folder with one.
    pub(super) fn open(path: &Path, create: impl FnOnce(&Path) -> Outcome<()>) -> Outcome<Self> {
        if path.is_file() {
            return Err(Fault::NotAStore);
        }
        fs::create_dir_all(path)?;
        // Asked before the lock is made too, so that nothing is left in a stranger's folder.
        holds_store(path)?;
        let folder = Self { data: path.join(DATA), lock: take_lock(&path.join(LOCK))? };
        if !holds_store(path)? {
            build(path, create)?;
        }
        Ok(folder)
    }

    /// Where the journal and sled's files are.
    pub(super) fn data(&self) -> &Path {
        &self.data
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        // Closing alone would leave the lock with a child process between its fork and its exec.
        let _ = self.lock.unlock();
    }
}

fn holds_store(path: &Path) -> Outcome<bool> {
    let names = fs::read_dir(path)?.map(|entry| entry.map(|entry| entry.file_name()));
    let names = names.collect::<io::Result<Vec<_>>>()?;
    // The lock is only ever made in an empty folder. Since then, others may have added to it.
    let is_ours = names.iter().any(|name| name == LOCK);
    if !names.iter().any(|name| name == DATA) {
        let is_empty = names.iter().all(|name| HARMLESS.iter().any(|harmless| name == harmless));
        return if is_ours || is_empty { Ok(false) } else { Err(Fault::NotAStore) };
    }
    let format = path.join(DATA).join("format");
    let text = match fs::read(format) {
        Err(error) if !matches!(error.kind(), NotFound | NotADirectory) => return Err(error.into()),
        Err(_) if !is_ours => return Err(Fault::NotAStore),
        text => text.unwrap_or_default(),
    };
    let version = str::from_utf8(&text).ok().and_then(|text| text.strip_prefix(FORMAT_LABEL));
    match version.and_then(|version| version.trim().parse().ok()) {
        Some(FORMAT) => Ok(true),
        Some(found) if found > FORMAT => Err(Fault::NewerFormat(found)),
        _ => Err(Fault::damaged("its format file cannot be read")),
    }
}

fn take_lock(path: &Path) -> Outcome<File> {
    let mut file = File::options().write(true).create(true).truncate(false).open(path)?;
    if !lock_within(&file, HOLDER_PATIENCE)? {
        let pid = fs::read_to_string(path).ok().and_then(|pid| pid.trim().parse().ok());
        return Err(Fault::InUse(pid));
    }
    // One write of a fixed width, so that no one reads half of it.
    file.write_all(format!("{:<10}\n", std::process::id()).as_bytes())?;
    Ok(file)
}

/// Whether `file` could be locked before `patience` ran out.
pub(super) fn lock_within(file: &File, patience: Duration) -> io::Result<bool> {
    let started = Instant::now();
    loop {
        match file.try_lock() {
            Ok(()) => return Ok(true),
            Err(TryLockError::Error(error)) => return Err(error),
            Err(TryLockError::WouldBlock) if started.elapsed() > patience => return Ok(false),
            Err(TryLockError::WouldBlock) => {
                let pause = started.elapsed() / 4;
                std::thread::sleep(
                    pause.clamp(Duration::from_micros(50), Duration::from_millis(10)),
                );
            }
        }
    }
}

fn build(path: &Path, create: impl FnOnce(&Path) -> Outcome<()>) -> Outcome<()> {
    let unfinished = path.join(UNFINISHED);
    if unfinished.exists() {
        fs::remove_dir_all(&unfinished)?;
    }
    fs::create_dir(&unfinished)?;
    // A mounted volume may belong to someone else. The data inside is private all the same.
    let _ = make_private(path);
    make_private(&unfinished)?;
    create(&unfinished)?;
    fs::write(unfinished.join("format"), format!("{FORMAT_LABEL}{FORMAT}\n"))?;
    for entry in fs::read_dir(&unfinished)? {
        sync(&entry?.path())?;
    }
    sync(&unfinished)?;
    fs::rename(&unfinished, path.join(DATA))?;
    sync(path)?;
    // Any of these may be new as well. One that we may not read is not.
    path.ancestors().skip(1).take_while(|folder| sync(folder).is_ok()).for_each(drop);
    Ok(())
}

#[cfg(unix)]
fn make_private(folder: &Path) -> io::Result<()> {
    fs::set_permissions(folder, std::os::unix::fs::PermissionsExt::from_mode(0o700))
}

#[cfg(not(unix))]
fn make_private(_: &Path) -> io::Result<()> {
    Ok(())
}

/// Makes a file, or the names in a folder, durable.
pub(super) fn sync(path: &Path) -> io::Result<()> {
    if cfg!(unix) {
        File::open(path)?.sync_all()
    } else if path.is_file() {
        File::options().write(true).open(path)?.sync_all()
    } else {
        Ok(())
    }
}
