//! Seeded random work, checked against plain collections.

use std::collections::BTreeMap;

use super::{AnyStore, head, pattern};
use crate::store::{ClaimMode, Filter, Head, Records, Status};

/// A xorshift generator.
struct Dice(u64);

impl Dice {
    fn below(&mut self, bound: usize) -> usize {
        self.0 ^= self.0 << 13;
        self.0 ^= self.0 >> 7;
        self.0 ^= self.0 << 17;
        (self.0 % bound as u64) as usize
    }

    fn bytes(&mut self) -> Vec<u8> {
        let bound = [10, 1000, 60_000][self.below(3)];
        pattern(self.below(bound))
    }
}

/// Each thread's head, and all the records that it ever held.
type Threads = BTreeMap<String, (Head, Vec<Vec<u8>>)>;

pub(super) async fn random_work_matches_a_model(store: AnyStore) {
    let mut dice = Dice(0x5eed);
    let (mut threads, mut values) = (Threads::new(), BTreeMap::new());
    for _ in 0..20 {
        for _ in 0..20 {
            write_a_thread(&store, &mut threads, &mut dice).await;
            let (key, value) = (pattern(dice.below(12)), (dice.below(4) > 0).then(|| dice.bytes()));
            store.set(&key, value.as_deref()).await.unwrap();
            values.remove(&key);
            values.extend(value.map(|value| (key, value)));
        }
        compare(&store, &threads).await;
        assert!(store.scan(b"").await.unwrap().into_iter().eq(values.clone()), "values differ");
    }
}

async fn write_a_thread(store: &AnyStore, threads: &mut Threads, dice: &mut Dice) {
    let id = dice.below(15).to_string();
    let (writer, found) = store.claim(&id, ClaimMode::Refuse).await.unwrap();
    assert_eq!(found.as_ref(), threads.get(&id).map(|(head, _)| head));
    if dice.below(10) == 0 {
        threads.remove(&id);
        return writer.delete().await.unwrap();
    }
    let (stored, log) = threads.entry(id).or_insert((head(0..0), Vec::new()));
    let new: Records = (0..dice.below(4)).map(|_| dice.bytes()).collect();
    log.extend(new.iter().map(<[u8]>::to_vec));
    let end = log.len() as u64;
    let pruned = if found.is_some() && dice.below(4) == 0 { dice.below(5) as u64 } else { 0 };
    *stored = Head {
        status: Status::ALL[dice.below(3)],
        due_ms: (dice.below(2) == 0).then(|| dice.below(10) as u64),
        ..head(end.min(stored.start + pruned)..end)
    };
    writer.append(&new, stored).await.unwrap();
}

async fn compare(store: &AnyStore, threads: &Threads) {
    for (id, (head, log)) in threads {
        let found = store.read(id, head.start..head.end).await.unwrap();
        assert!(found.iter().eq(&log[head.start as usize..]), "the records of {id} differ");
    }
    for filter in [Filter::All, Filter::Status(Status::Paused), Filter::DueBy(5)] {
        let expected = threads.iter().map(|(id, (head, _))| (id, head));
        let expected = expected.filter(|(_, head)| match filter {
            Filter::All => true,
            Filter::Status(status) => head.status == status,
            Filter::DueBy(time) => head.due_ms.is_some_and(|due| due <= time),
        });
        let found = store.list(filter, None, 100).await.unwrap();
        assert!(found.iter().map(|info| (&info.id, &info.head)).eq(expected), "{filter:?}");
    }
}
