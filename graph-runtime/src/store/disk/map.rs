//! What readers see: sled, under the changes that are so far only in the journal.

use std::{
    collections::BTreeMap,
    ops::{Bound, ControlFlow},
    path::{Path, PathBuf},
    sync::{PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard},
};

use super::{
    fault::{Fault, Outcome, contain},
    journal::{Change, Journal},
    tree::Tree,
};

/// Every durable key and value. Only the committer changes it.
pub(super) struct Map {
    folder: PathBuf,
    layers: RwLock<Layers>,
}

struct Layers {
    /// The journal's contents.
    recent: BTreeMap<Vec<u8>, Option<Vec<u8>>>,
    /// The journal's generation.
    generation: u64,
    /// `None` after a failure, until it can be opened again.
    tree: Option<Tree>,
    closed: bool,
}

/// The map at one moment, between two commits.
pub(super) struct View<'a> {
    recent: &'a BTreeMap<Vec<u8>, Option<Vec<u8>>>,
    tree: &'a Tree,
}

impl Map {
    pub(super) fn open(folder: &Path, journal: &Journal, changes: Vec<Change>) -> Outcome<Self> {
        let generation = journal.generation();
        let tree = Some(open_tree(folder, generation, journal.is_audited())?);
        let layers = Layers { recent: BTreeMap::new(), generation, tree, closed: false };
        let map = Self { folder: folder.to_owned(), layers: RwLock::new(layers) };
        map.publish(changes);
        Ok(map)
    }

    /// Runs `read` on a view that no commit changes meanwhile.
    pub(super) fn view<T>(&self, read: impl FnOnce(&View<'_>) -> Outcome<T>) -> Outcome<T> {
        let mut layers = self.shared();
        if layers.tree.as_ref().is_none_or(Tree::has_failed) {
            drop(layers);
            layers = RwLockWriteGuard::downgrade(self.repair()?);
        }
        let tree = layers.tree.as_ref().ok_or_else(Fault::closed)?;
        contain(|| read(&View { recent: &layers.recent, tree }))
    }

    /// Shows readers changes that are durable in the journal.
    pub(super) fn publish(&self, changes: Vec<Change>) {
        self.exclusive().recent.extend(changes);
    }

    /// Moves the journal's contents into sled, after which the journal must be cleared.
    pub(super) fn absorb(&self) -> Outcome<()> {
        let generation = self.shared().generation;
        self.view(|view| view.tree.write(view.recent, generation))?;
        let mut layers = self.exclusive();
        layers.recent.clear();
        layers.generation += 1;
        Ok(())
    }

    /// Closes sled for good.
    pub(super) fn close(&self) -> Outcome<()> {
        let mut layers = self.exclusive();
        layers.closed = true;
        layers.tree.take().map_or(Ok(()), Tree::close)
    }

    /// Has sled, once closed, replay its log now, so that its next start is quick and skips nothing.
    pub(super) fn seal(&self, trusted: bool) -> Outcome<()> {
        open_tree(&self.folder, self.shared().generation, trusted)?.close()
    }

    fn repair(&self) -> Outcome<RwLockWriteGuard<'_, Layers>> {
        let mut layers = self.exclusive();
        if let Some(failed) = layers.tree.take_if(|tree| tree.has_failed()) {
            failed.close()?;
        }
        if layers.tree.is_none() && !layers.closed {
            layers.tree = Some(open_tree(&self.folder, layers.generation, false)?);
        }
        Ok(layers)
    }

    fn shared(&self) -> RwLockReadGuard<'_, Layers> {
        self.layers.read().unwrap_or_else(PoisonError::into_inner)
    }

    fn exclusive(&self) -> RwLockWriteGuard<'_, Layers> {
        self.layers.write().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Opens sled, and checks that it reaches as far as the journal's `generation` begins.
///
/// sled takes damage near the end of its log for a crash, and goes back in time without a word.
/// Only an audit finds what it skips further back, which a `trusted` log is spared.
fn open_tree(folder: &Path, generation: u64, trusted: bool) -> Outcome<Tree> {
    let tree = Tree::open(folder)?;
    match contain(|| tree.generation())? {
        Some(absorbed) if absorbed + 1 == generation && trusted => Ok(tree),
        // They are equal if a crash came between absorbing the journal and clearing it.
        Some(absorbed) if absorbed + 1 == generation || absorbed == generation => {
            contain(|| tree.audit()).map(|()| tree)
        }
        Some(absorbed) if absorbed > generation => {
            Err(Fault::damaged("its journal is older than its database"))
        }
        _ => Err(Fault::lost_commits()),
    }
}

impl View<'_> {
    pub(super) fn get(&self, key: &[u8]) -> Outcome<Option<Vec<u8>>> {
        self.recent.get(key).map_or_else(|| self.tree.get(key), |value| Ok(value.clone()))
    }

    /// Visits each key in `from..to` with its value, in order, until `visit` breaks.
    pub(super) fn scan(
        &self,
        from: &[u8],
        to: &[u8],
        mut visit: impl FnMut(&[u8], &[u8]) -> Outcome<ControlFlow<()>>,
    ) -> Outcome<()> {
        let bounds = (Bound::Included(from), Bound::Excluded(to));
        let mut recent = self.recent.range::<[u8], _>(bounds).peekable();
        let mut stored = self.tree.range(from, to);
        loop {
            let next = stored.next().transpose()?;
            let mut replaced = false;
            while let Some((key, value)) =
                recent.next_if(|(key, _)| next.as_ref().is_none_or(|(next, _)| key[..] <= next[..]))
            {
                replaced = next.as_ref().is_some_and(|(next, _)| key[..] == next[..]);
                if let Some(value) = value
                    && visit(key, value)?.is_break()
                {
                    return Ok(());
                }
            }
            let Some((key, first)) = next else { return Ok(()) };
            if !replaced && visit(&key, &self.tree.assemble(&key, &first)?)?.is_break() {
                return Ok(());
            }
        }
    }
}
