//! What readers see: sled, under the changes that are so far only in the journal.

use std::{
    collections::BTreeMap,
    ops::{Bound, ControlFlow, Deref},
    path::{Path, PathBuf},
    sync::{PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard},
};

use super::{
    catalog::Catalog,
    fault::{Fault, Outcome, contain},
    journal::{Change, Journal},
    layout::LISTED,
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
    /// `None` until it is needed, and after a failure until it can be opened again.
    tree: Option<Tree>,
    /// Stands in for the tree until that is first needed.
    catalog: Option<Catalog>,
    /// Whether the catalog on disk is up to date.
    is_catalogued: bool,
    closed: bool,
}

/// The map at one moment, between two commits.
pub(super) struct View<'a> {
    recent: &'a BTreeMap<Vec<u8>, Option<Vec<u8>>>,
    base: Base<'a>,
}

/// What lies under the journal's contents.
enum Base<'a> {
    Tree(&'a Tree),
    /// It has only the [`LISTED`] keys.
    Catalog(&'a Catalog),
}

impl Map {
    pub(super) fn open(folder: &Path, journal: &Journal, changes: Vec<Change>) -> Outcome<Self> {
        let (generation, trusted) = (journal.generation(), journal.is_audited());
        let was_closed = trusted && changes.is_empty();
        let catalog = was_closed.then(|| Catalog::read(folder, journal.salt())).flatten();
        let is_catalogued = catalog.is_some();
        let tree = (!is_catalogued).then(|| open_tree(folder, generation, trusted)).transpose()?;
        let mut recent = BTreeMap::new();
        recent.extend(changes);
        let layers = Layers { recent, generation, tree, catalog, is_catalogued, closed: false };
        Ok(Self { folder: folder.to_owned(), layers: RwLock::new(layers) })
    }

    /// Runs `read` on a view that no commit changes meanwhile.
    pub(super) fn view<T>(&self, read: impl FnOnce(&View<'_>) -> Outcome<T>) -> Outcome<T> {
        self.with_tree(|layers, tree| {
            read(&View { recent: &layers.recent, base: Base::Tree(tree) })
        })
    }

    /// Like [`view`](Self::view), for a `read` of none but the [`LISTED`] keys.
    pub(super) fn view_of_listed<T>(
        &self,
        read: impl FnOnce(&View<'_>) -> Outcome<T>,
    ) -> Outcome<T> {
        if let Layers { recent, catalog: Some(catalog), .. } = &*self.shared() {
            return read(&View { recent, base: Base::Catalog(catalog) });
        }
        self.view(read)
    }

    fn with_tree<T>(&self, work: impl FnOnce(&Layers, &Tree) -> Outcome<T>) -> Outcome<T> {
        let mut layers = self.shared();
        if layers.tree.as_ref().is_none_or(Tree::has_failed) {
            drop(layers);
            layers = RwLockWriteGuard::downgrade(self.repair()?);
        }
        let tree = layers.tree.as_ref().ok_or_else(Fault::closed)?;
        contain(|| work(&layers, tree))
    }

    /// A catalog of the map as it is now, if one should be written. `salt` is the journal's.
    pub(super) fn next_catalog(&self, salt: u64) -> Option<Catalog> {
        if self.shared().is_catalogued || !Catalog::is_worthwhile(&self.folder) {
            return None;
        }
        let mut next = Catalog::default();
        let mut copy = |view: &View<'_>| {
            view.scan(&[LISTED.start], &[LISTED.end], |key, value| {
                next.push(key, value);
                Ok(ControlFlow::Continue(()))
            })
        };
        // After a short command the old one is still the journal's base, and far quicker to read.
        let copied = match Catalog::read(&self.folder, salt) {
            Some(old) => copy(&View { recent: &self.shared().recent, base: Base::Catalog(&old) }),
            None => self.view(copy),
        };
        copied.ok().map(|()| next)
    }

    /// Shows readers changes that are durable in the journal.
    pub(super) fn publish(&self, changes: Vec<Change>) {
        let mut layers = self.exclusive();
        layers.recent.extend(changes);
        layers.is_catalogued = false;
    }

    /// Moves the journal's contents into sled, after which the journal must be cleared.
    pub(super) fn absorb(&self) -> Outcome<()> {
        let generation = self.shared().generation;
        self.with_tree(|layers, tree| tree.write(&layers.recent, generation))?;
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
            let is_first_start = layers.catalog.take().is_some();
            layers.tree = Some(open_tree(&self.folder, layers.generation, is_first_start)?);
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
        match (self.recent.get(key), &self.base) {
            (Some(value), _) => Ok(value.clone()),
            (None, Base::Tree(tree)) => tree.get(key),
            (None, Base::Catalog(catalog)) => Ok(catalog.get(key).map(<[u8]>::to_vec)),
        }
    }

    /// Visits each key in `from..to` with its value, in order, until `visit` breaks.
    pub(super) fn scan(
        &self,
        from: &[u8],
        to: &[u8],
        visit: impl FnMut(&[u8], &[u8]) -> Outcome<ControlFlow<()>>,
    ) -> Outcome<()> {
        let recent = self.recent.range::<[u8], _>((Bound::Included(from), Bound::Excluded(to)));
        match self.base {
            Base::Tree(tree) => {
                merge(recent, tree.range(from, to), |key, first| tree.assemble(key, &first), visit)
            }
            Base::Catalog(catalog) => {
                let stored = catalog.starting_at(from).take_while(|(key, _)| *key < to);
                merge(recent, stored.map(Ok), |_, value| Ok(value), visit)
            }
        }
    }
}

/// Visits `stored` as `recent` has changed it. `load` gives a stored value that still counts.
fn merge<'a, K: Deref<Target = [u8]>, S, V: Deref<Target = [u8]>>(
    recent: impl Iterator<Item = (&'a Vec<u8>, &'a Option<Vec<u8>>)>,
    mut stored: impl Iterator<Item = Outcome<(K, S)>>,
    load: impl Fn(&[u8], S) -> Outcome<V>,
    mut visit: impl FnMut(&[u8], &[u8]) -> Outcome<ControlFlow<()>>,
) -> Outcome<()> {
    let mut recent = recent.peekable();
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
        let Some((key, value)) = next else { return Ok(()) };
        if !replaced && visit(&key, &load(&key, value)?)?.is_break() {
            return Ok(());
        }
    }
}
