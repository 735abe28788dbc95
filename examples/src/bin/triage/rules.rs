//! The hard rules: what can be said of a design without a browser or a model.

use std::{
    collections::BTreeMap,
    fs, io,
    path::{Path, PathBuf},
};

use html5gum::{DefaultEmitter, StartTag, Token, Tokenizer};

const MAX_FILE_BYTES: u64 = 5 << 20;
const PLACEHOLDERS: [&str; 2] = ["lorem ipsum", "your text here"];
/// What can show something without any text.
const VISUALS: [&[u8]; 6] = [b"img", b"svg", b"canvas", b"video", b"input", b"script"];
/// Elements whose text is not shown.
const UNSEEN: [&[u8]; 3] = [b"script", b"style", b"title"];

pub(crate) fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    extensions.iter().any(|known| path.extension().is_some_and(|it| it.eq_ignore_ascii_case(known)))
}

/// The folder's request files, by their path without the extension. Text comes before Markdown.
pub(crate) fn requests_in(folder: &Path) -> io::Result<BTreeMap<PathBuf, PathBuf>> {
    let paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path()));
    let mut paths = paths.collect::<io::Result<Vec<_>>>()?;
    paths.retain(|path| has_extension(path, &["txt", "md"]) && path.is_file());
    paths.sort_by_key(|path| has_extension(path, &["txt"]));
    Ok(paths.into_iter().map(|path| (path.with_extension(""), path)).collect())
}

pub(crate) fn read(path: &Path) -> Result<String, String> {
    if path.metadata().is_ok_and(|file| file.len() > MAX_FILE_BYTES) {
        return Err(format!("{} is larger than {} MiB", path.display(), MAX_FILE_BYTES >> 20));
    }
    graph_console::read_text(path).map_err(|error| format!("{error:#}"))
}

/// The design's request, or every rule that it breaks.
pub(crate) fn check(page: &Path, request: Option<&Path>) -> Result<String, Vec<String>> {
    let mut reasons = read(page).map_or_else(|reason| vec![reason], |html| faults_of(&html));
    match request.map(read).transpose() {
        Ok(Some(request)) if !request.trim().is_empty() => {
            if reasons.is_empty() {
                return Ok(request.trim().to_owned());
            }
        }
        Ok(_) => reasons.push("it has no request in a .txt or .md file of its name".to_owned()),
        Err(reason) => reasons.push(reason),
    }
    Err(reasons)
}

/// Reads tokens and builds no tree, so time is linear however the page is nested.
fn faults_of(html: &str) -> Vec<String> {
    let mut emitter = DefaultEmitter::default();
    emitter.naively_switch_states(true);
    let (mut faults, mut words) = (Vec::new(), Vec::new());
    let (mut has_visual, mut unseen) = (false, false);
    for Ok(token) in Tokenizer::new_with_emitter(html, emitter) {
        match token {
            Token::StartTag(tag) => {
                has_visual |= VISUALS.contains(&tag.name.as_slice());
                unseen = UNSEEN.contains(&tag.name.as_slice());
                let loaded = dependency_of(&tag);
                faults
                    .extend(loaded.map(|url| format!("it is not self-contained: it loads {url}")));
            }
            Token::EndTag(_) => unseen = false,
            Token::String(text) if !unseen => {
                words.extend(
                    String::from_utf8_lossy(&text).split_whitespace().map(str::to_lowercase),
                );
            }
            _ => {}
        }
    }
    if words.is_empty() && !has_visual {
        faults.push("it shows nothing".to_owned());
    }
    let text = words.join(" ");
    for placeholder in PLACEHOLDERS.iter().filter(|placeholder| text.contains(*placeholder)) {
        faults.push(format!("it has the placeholder {placeholder:?}"));
    }
    faults
}

/// The script or style sheet that this tag loads from elsewhere.
fn dependency_of(tag: &StartTag<()>) -> Option<String> {
    let attribute = |name: &[u8]| Some(String::from_utf8_lossy(tag.attributes.get(name)?));
    let url = match tag.name.as_slice() {
        b"script" => attribute(b"src")?,
        b"link" if attribute(b"rel")?.to_lowercase().contains("stylesheet") => attribute(b"href")?,
        _ => return None,
    };
    // Without its web font a page can still be judged, but not without its layout.
    (!url.starts_with("data:") && !url.contains("font")).then(|| url.into_owned())
}
