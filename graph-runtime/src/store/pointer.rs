//! A shared store is a store, so that the kind of store can be chosen at run time.

use std::{ops::Range, sync::Arc};

use super::{
    ClaimMode, Filter, Head, Records, Store, StoreResult, ThreadInfo, Writer, async_trait,
};

#[async_trait]
impl<S: Store + ?Sized> Store for Arc<S> {
    async fn claim(
        &self,
        thread: &str,
        mode: ClaimMode,
    ) -> StoreResult<(Arc<dyn Writer>, Option<Head>)> {
        S::claim(self, thread, mode).await
    }

    async fn head(&self, thread: &str) -> StoreResult<Option<ThreadInfo>> {
        S::head(self, thread).await
    }

    async fn read(&self, thread: &str, records: Range<u64>) -> StoreResult<Records> {
        S::read(self, thread, records).await
    }

    async fn list(
        &self,
        filter: Filter,
        after: Option<&str>,
        limit: usize,
    ) -> StoreResult<Vec<ThreadInfo>> {
        S::list(self, filter, after, limit).await
    }

    async fn get(&self, key: &[u8]) -> StoreResult<Option<Vec<u8>>> {
        S::get(self, key).await
    }

    async fn set(&self, key: &[u8], value: Option<&[u8]>) -> StoreResult<()> {
        S::set(self, key, value).await
    }

    async fn scan(&self, prefix: &[u8]) -> StoreResult<Vec<(Vec<u8>, Vec<u8>)>> {
        S::scan(self, prefix).await
    }
}
