//! The map that all threads share.

use super::{AnyStore, create, head, pattern};

pub(super) async fn values_are_set_replaced_and_removed(store: AnyStore) {
    assert_eq!(store.get(b"k").await.unwrap(), None);
    for len in [Some(3), Some(0), Some(1 << 20), Some(5000), None, None, Some(1)] {
        let value = len.map(pattern);
        store.set(b"k", value.as_deref()).await.unwrap();
        assert!(store.get(b"k").await.unwrap() == value, "a value of {len:?} bytes changed");
    }
}

pub(super) async fn a_scan_gives_exactly_its_prefix(store: AnyStore) {
    create(&store, "a", &head(0..1)).await;
    let short: [&[u8]; 9] =
        [b"", b"\0", b"a", b"a\0", b"a%", b"a\xff", b"a\xff\xff", b"b", b"\xff\xff"];
    let long = [499, 500, 501, 520, 1024, 1025, 5000, 20_000].map(pattern);
    let keys = short.map(<[u8]>::to_vec).into_iter().chain(long);
    let mut entries: Vec<_> = keys.enumerate().map(|(n, key)| (key, vec![n as u8])).collect();
    entries.sort();
    for (key, value) in &entries {
        store.set(key, Some(value)).await.unwrap();
    }
    for (prefix, value) in &entries {
        assert_eq!(store.get(prefix).await.unwrap().as_ref(), Some(value));
        let expected = entries.iter().filter(|(key, _)| key.starts_with(prefix));
        let found = store.scan(prefix).await.unwrap();
        assert!(found.iter().eq(expected), "under a prefix of {} bytes", prefix.len());
    }
    assert_eq!(store.scan(b"c").await.unwrap(), []);
}
