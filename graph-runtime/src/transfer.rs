//! Moving a store's contents through a file. `docs/format.md` describes it.

use std::{
    io::{BufRead, Read, Write},
    sync::Arc,
};

use base64::{Engine, prelude::BASE64_STANDARD as BASE64};
use serde::{Deserialize, Serialize};
use tokio::task::JoinSet;

use crate::{
    Error, Store,
    engine::joined,
    error::Result,
    record::Record,
    runner::PAGE,
    store::{ClaimMode, Filter, Head, Records, StoreError},
    thread::{check_id, read_log},
};

const VERSION: u32 = 1;
/// A line holds a whole thread.
const MAX_LINE_BYTES: u64 = 1 << 30;
/// Lines are imported together, and so share syncs, until they are this long in all.
const BATCH_BYTES: usize = 256 << 10;

/// How much an export wrote, or an import read.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Transferred {
    /// The number of threads.
    pub threads: u64,
    /// The number of values in the shared memory.
    pub memories: u64,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Line {
    GraphExport {
        version: u32,
    },
    Thread {
        id: String,
        head: Head,
        records: Vec<String>,
        sha1: String,
    },
    Memory {
        key: String,
        value: String,
        sha1: String,
    },
    /// Tells a whole file from one that was cut short.
    End(Transferred),
}

pub(crate) async fn export(store: &dyn Store, mut to: impl Write + Send) -> Result<Transferred> {
    let failed =
        |error: std::io::Error| Error::Transfer(format!("cannot write the export: {error}"));
    let mut write = |line: Line| {
        let text = serde_json::to_string(&line).expect("a line holds only numbers and text") + "\n";
        if text.len() as u64 > MAX_LINE_BYTES {
            return Err(Error::Transfer(
                "a thread takes over 1 GiB and could not be imported; `prune` it first".into(),
            ));
        }
        to.write_all(text.as_bytes()).map_err(failed)
    };
    write(Line::GraphExport { version: VERSION })?;
    let (mut count, mut after) = (Transferred::default(), None);
    loop {
        let page = store.list(Filter::All, after.as_deref(), PAGE).await?;
        let Some(last) = page.last() else { break };
        after = Some(last.id.clone());
        for id in page.into_iter().map(|thread| thread.id) {
            let (head, log) = match whole_thread(store, &id).await {
                Err(Error::UnknownThread(_)) => continue,
                thread => thread?,
            };
            let sha1 = thread_checksum(&id, &head, &log);
            write(Line::Thread {
                id,
                head,
                records: log.iter().map(|record| BASE64.encode(record)).collect(),
                sha1,
            })?;
            count.threads += 1;
        }
    }
    for (key, value) in store.scan(&[]).await? {
        let sha1 = checksum([&*key, &value]);
        write(Line::Memory { key: BASE64.encode(key), value: BASE64.encode(value), sha1 })?;
        count.memories += 1;
    }
    write(Line::End(count))?;
    to.flush().map_err(failed).map(|()| count)
}

async fn whole_thread(store: &dyn Store, id: &str) -> Result<(Head, Records)> {
    read_log(store, id, |info| async move {
        let log = store.read(id, info.head.start..info.head.end).await?;
        Ok((info.head, log))
    })
    .await
}

pub(crate) async fn import(
    store: &Arc<dyn Store>,
    from: impl BufRead + Send,
) -> Result<Transferred> {
    let mut batch = Batch { store: Arc::clone(store), lines: JoinSet::new(), bytes: 0 };
    let read = read_into(&mut batch, from).await;
    batch.finish().await.and(read)
}

/// The lines that are being stored.
struct Batch {
    store: Arc<dyn Store>,
    lines: JoinSet<(u64, Result<()>)>,
    bytes: usize,
}

impl Batch {
    async fn add(&mut self, number: u64, line: Line, bytes: usize) -> Result<()> {
        let store = Arc::clone(&self.store);
        self.lines.spawn(async move { (number, import_line(&*store, line).await) });
        self.bytes += bytes;
        if self.bytes < BATCH_BYTES { Ok(()) } else { self.finish().await }
    }

    /// Waits for all of them, and gives the error of the earliest that failed.
    async fn finish(&mut self) -> Result<()> {
        let mut results = std::collections::BTreeMap::new();
        while let Some(result) = self.lines.join_next().await {
            results.extend([joined(result)?]);
        }
        self.bytes = 0;
        results
            .into_iter()
            .try_for_each(|(number, result)| result.map_err(|error| refusal(number, &error)))
    }
}

fn refusal(line: u64, reason: &dyn std::fmt::Display) -> Error {
    Error::Transfer(format!("cannot import line {line}: {reason}"))
}

async fn read_into(batch: &mut Batch, mut from: impl BufRead + Send) -> Result<Transferred> {
    let (mut count, mut line) = (None, Vec::new());
    for number in 1u64.. {
        let at_line = |reason: &dyn std::fmt::Display| refusal(number, reason);
        // Until the first line has shown this to be an export, nothing large is read.
        let limit = if count.is_some() { MAX_LINE_BYTES } else { 1024 };
        line.clear();
        let read = (&mut from).take(limit + 1).read_until(b'\n', &mut line);
        match read.map_err(|error| at_line(&error))? as u64 {
            0 => break,
            length if length > MAX_LINE_BYTES => return Err(at_line(&"it is longer than 1 GiB")),
            _ => {}
        }
        let json = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line).trim_ascii();
        if json.is_empty() {
            continue;
        }
        match (serde_json::from_slice(json), &mut count) {
            (Ok(Line::GraphExport { version: VERSION }), None) => {
                count = Some(Transferred::default())
            }
            (Ok(Line::GraphExport { version }), None) => {
                return Err(at_line(&format_args!(
                    "the export is of version {version}, and this program reads {VERSION}"
                )));
            }
            (_, None) => return Err(at_line(&"this is not an export of a store, in UTF-8")),
            (Ok(Line::End(written)), Some(read)) if written == *read => {
                return match from
                    .bytes()
                    .find(|byte| !byte.as_ref().is_ok_and(u8::is_ascii_whitespace))
                {
                    None => Ok(written),
                    Some(_) => Err(at_line(
                        &"more follows the end of the export; import each file on its own",
                    )),
                };
            }
            (Ok(line), Some(count)) => {
                match line {
                    Line::Thread { .. } => count.threads += 1,
                    Line::Memory { .. } => count.memories += 1,
                    _ => return Err(at_line(&"lines before it are missing, or repeated")),
                }
                batch.add(number, line, json.len()).await?;
            }
            (Err(error), Some(_)) => return Err(at_line(&error)),
        }
    }
    let threads =
        count.ok_or_else(|| Error::Transfer("cannot import an empty file".into()))?.threads;
    Err(Error::Transfer(format!(
        "the export is cut short after {threads} threads, which were imported"
    )))
}

async fn import_line(store: &dyn Store, line: Line) -> Result<()> {
    let refuse = |reason: &str| Error::Transfer(reason.to_owned());
    let decode = |text: &String| BASE64.decode(text).map_err(|error| refuse(&error.to_string()));
    let damaged = || refuse("it is damaged: its checksum does not match");
    match line {
        Line::Thread { id, head, records, sha1 } => {
            let log = records.iter().map(decode).collect::<Result<Records>>()?;
            if thread_checksum(&id, &head, &log) != sha1 {
                return Err(damaged());
            }
            import_thread(store, &id, &head, &log).await?;
        }
        Line::Memory { key, value, sha1 } => {
            let (key, value) = (decode(&key)?, decode(&value)?);
            if checksum([&*key, &value]) != sha1 {
                return Err(damaged());
            }
            match store.get(&key).await? {
                None => store.set(&key, Some(&value)).await?,
                Some(present) if present == value => {}
                Some(_) => {
                    return Err(refuse(&format!(
                        "the memory {:?} has another value here",
                        String::from_utf8_lossy(&key)
                    )));
                }
            }
        }
        Line::GraphExport { .. } | Line::End(_) => {}
    }
    Ok(())
}

async fn import_thread(store: &dyn Store, id: &str, head: &Head, log: &Records) -> Result<()> {
    check_id(id)?;
    log.iter().try_for_each(|record| Record::read(record).map(drop))?;
    let is_base = |number: u64| {
        let record =
            number.checked_sub(head.start).and_then(|index| log.get(usize::try_from(index).ok()?));
        matches!(record.map(Record::read), Some(Ok(Record::Base(_))))
    };
    let is_numbered =
        head.end.checked_sub(head.start) == Some(log.len() as u64) && head.end < 1 << 62;
    if !(is_numbered && is_base(head.start) && is_base(head.base)) {
        return Err(Error::damaged("the head does not fit the log"));
    }
    let (writer, present) = match store.claim(id, ClaimMode::Refuse).await {
        Err(StoreError::Busy) => return Err(Error::ThreadExists(id.to_owned())),
        claimed => claimed?,
    };
    let imported = match present {
        None => writer.append(log, head).await.map_err(Error::from),
        Some(present) if present == *head => Ok(()),
        Some(_) => Err(Error::ThreadExists(id.to_owned())),
    };
    writer.release().await;
    imported
}

fn thread_checksum(id: &str, head: &Head, log: &Records) -> String {
    let head = serde_json::to_vec(head).expect("a head holds only numbers and text");
    checksum([id.as_bytes(), &head].into_iter().chain(log.iter()))
}

fn checksum<'a>(parts: impl IntoIterator<Item = &'a [u8]>) -> String {
    let mut sha1 = sha1_smol::Sha1::new();
    parts.into_iter().for_each(|part| sha1.update(part));
    sha1.digest().to_string()
}
