//! Search over real folders.

use std::{fs, path::Path};

use graph_agents::search::{FolderSearch, Found, NOT_A_SOURCE, Search};
use tempfile::TempDir;

fn folder<T: AsRef<[u8]>>(files: &[(&str, T)]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, content) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }
    folder
}

async fn search(folder: impl AsRef<Path>, query: &str) -> Found {
    FolderSearch::new(folder).unwrap().search(query, 50).await.unwrap()
}

async fn sources(folder: impl AsRef<Path>, query: &str) -> Vec<String> {
    search(folder, query).await.hits.into_iter().map(|hit| hit.source).collect()
}

#[tokio::test]
async fn finds_the_passage_that_answers_with_its_headings() {
    let docs = folder(&[
        (
            "guide/sea.md",
            "---\nauthor: tides\n---\n# The sea\n\n## Salt\n\nRivers bring it.\n\n## Tides\n\n\
             The **moon** [causes](moon.md) a `Tide<T>`.\n\n- spring\n- neap\n\n```\nrise();\n```",
        ),
        ("noise.txt", "Tide tide tide tide tide."),
    ]);
    let hits = search(&docs, "What causes tides?").await.hits;
    assert_eq!(hits.len(), 2);
    assert_eq!((&*hits[0].source, &*hits[0].title), ("guide/sea.md", "The sea › Tides"));
    assert_eq!(hits[0].text, "The moon causes a `Tide<T>`.\n\n- spring\n- neap\n\n    rise();");
    assert_eq!(hits[0].prose().count(), 3);
}

#[tokio::test]
async fn a_later_search_sees_changed_new_and_deleted_files() {
    let docs = folder(&[("kept.md", "Tides are low."), ("gone.md", "Tides are gone.")]);
    let search = FolderSearch::new(&docs).unwrap();
    let comes_to_find = async |wanted: &[&str]| {
        for _ in 0..600 {
            let hits = search.search("tides", 9).await.unwrap().hits;
            if hits.len() == wanted.len() && hits.iter().all(|hit| wanted.contains(&&*hit.text)) {
                return;
            }
            tokio::time::sleep(std::time::Duration::from_millis(100)).await;
        }
        panic!("never found {wanted:?}");
    };
    comes_to_find(&["Tides are low.", "Tides are gone."]).await;
    fs::remove_file(docs.path().join("gone.md")).unwrap();
    fs::write(docs.path().join("new.md"), "Tides are new.").unwrap();
    comes_to_find(&["Tides are low.", "Tides are new."]).await;
    fs::write(docs.path().join("kept.md"), "Tides are big.").unwrap();
    comes_to_find(&["Tides are big.", "Tides are new."]).await;
}

#[tokio::test]
async fn reads_only_the_text_of_a_page() {
    let furniture = r#"<script>let tide = "<p>tide</p>";</script><style>.tide {}</style>
        <header>Tide site</header><nav><p>Tide menu</nav><div class="x sidebar">Tide links</div>
        <p hidden>Tide secret<ul><li><a href="a">Tide one</a> | <a href="b">Tide two</a></ul>
        <!-- tide --><div role="navigation"><div>Tide</div> again</div><footer>Tide Ltd</footer>"#;
    let content = "<H1>Tides<a class=anchor href=#t>§</a></H1><p>A ti<b>de</b> is &lt;1&nbsp;m.\
                   <table><tr><td><p>neap<td>low<tr><td>spring<td>high</table>";
    for page in [
        format!("<title>Site</title><body class=sidebar>{furniture}{content}"),
        format!("<p>Tide banner</p><main>{content}</main>{furniture}"),
    ] {
        let hits = search(&folder(&[("page.html", page)]), "tide").await.hits;
        let hits: Vec<_> = hits.iter().map(|hit| (&*hit.title, &*hit.text)).collect();
        assert_eq!(hits, [("Tides", "A tide is <1 m.\n\n- neap | low\n- spring | high")]);
    }
}

#[tokio::test]
async fn code_in_a_reference_page_keeps_its_shape() {
    let page = "<h2>fn rise<div>where T: Sea</div></h2><p>See <code>a</code><code>::b</code> and \
                <code>`c`</code>.<dl><dt><a href=ebb>ebb</a><dd>Falls.</dl><pre>  if a {\n    b\n  }";
    let hit = search(&folder(&[("page.html", page)]), "rise").await.hits.remove(0);
    assert_eq!(hit.title, "fn rise where T: Sea");
    assert_eq!(
        hit.text,
        "See `a::b` and `` `c` ``.\n\n- ebb\n- Falls.\n\n    if a {\n      b\n    }"
    );
}

#[tokio::test]
async fn leaves_out_ignored_hidden_and_generated_files() {
    let docs = folder(&[
        (".gitignore", "\u{feff}build/\r\n*.tmp.md\r\n"),
        ("notes/kept.md", "Tides kept."),
        ("notes/draft.tmp.md", "Tides drafted."),
        ("build/page.md", "Tides built."),
        (".cache/page.md", "Tides cached."),
        (".hidden.md", "Tides hidden."),
        ("tides.rs", "// Tides coded."),
        ("report.md", &format!("Tides reported.\r\n\r\n{NOT_A_SOURCE}\r\n")),
        ("moved.html", "<meta http-equiv=refresh content='0; URL=new.html'><p>Tides moved."),
    ]);
    assert_eq!(sources(&docs, "tides").await, ["notes/kept.md"]);
    assert_eq!(sources(docs.path().join("notes"), "tides").await, ["kept.md"]);
    assert_eq!(sources(docs.path().join("build"), "tides").await, ["page.md"]);
}

#[cfg(unix)]
#[tokio::test]
async fn names_the_files_that_it_cannot_read() {
    use std::os::unix::{fs::symlink, net::UnixListener};

    let docs = folder(&[("good.md", &b"Tides."[..]), ("latin.txt", b"mar\xe9e"), ("z.md", b"\0")]);
    let elsewhere = folder(&[("private.md", "Private tides.")]);
    symlink(elsewhere.path().join("private.md"), docs.path().join("link.md")).unwrap();
    symlink("nowhere", docs.path().join("broken.md")).unwrap();
    let _socket = UnixListener::bind(docs.path().join("socket.md")).unwrap();
    fs::File::create(docs.path().join("huge.txt")).unwrap().set_len(33 << 20).unwrap();

    let found = search(&docs, "tides").await;
    assert_eq!(found.hits.len(), 1);
    assert_eq!(
        found.warnings,
        [
            "could not read broken.md: No such file or directory (os error 2)",
            "could not read huge.txt: it is over 32 MiB",
            "could not read latin.txt: it is not UTF-8 text",
            "could not read link.md: it is a link that leads out of the folder",
            "could not read socket.md: it is not a regular file",
            "could not read z.md: it is not UTF-8 text",
        ]
    );
}

#[tokio::test]
async fn a_file_reads_the_same_however_it_was_saved() {
    let text = "# Tides\n\nThe moon\npulls.\n\n    a\n    b\n";
    let utf16 = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let saved: [Vec<u8>; 5] = [
        text.replace("moon", "\x1b[32mmoon\x1b[0m").into(),
        format!("\u{feff}{text}").into(),
        text.replace('\n', "\r\n").into(),
        text.replace('\n', "\r").into(),
        utf16,
    ];
    for name in ["a.md", "A.MD", "a.txt", "A.TXT"] {
        let clean = search(&folder(&[(name, text)]), "moon").await;
        assert_eq!(clean.hits.len(), 1);
        for bytes in &saved {
            assert_eq!(search(&folder(&[(name, bytes)]), "moon").await, clean, "{name}");
        }
    }
}

#[tokio::test]
async fn accents_match_in_any_form_or_left_out() {
    let (composed, decomposed) = ("Đường Việt", "Đu\u{31b}o\u{31b}\u{300}ng Vie\u{323}\u{302}t");
    for text in [composed, decomposed] {
        let docs = folder(&[("a.md", text), ("b.md", "Other words.")]);
        for query in [composed, decomposed, "duong", "VIỆT là gì?"] {
            assert_eq!(sources(&docs, query).await, ["a.md"], "{query} in {text}");
        }
    }
    let docs = folder(&[("a.md", "Con ma."), ("b.md", "Con mã."), ("c.md", "東京は首都です。")]);
    assert_eq!(sources(&docs, "mã").await, ["b.md", "a.md"]);
    assert_eq!(sources(&docs, "首都").await, ["c.md"]);
}

#[tokio::test]
async fn punctuation_is_text() {
    let docs = folder(&[
        ("1.md", "Tides rise."),
        ("2.md", "C++ has templates."),
        ("3.md", "C has macros."),
        ("4.md", "A `?` returns early."),
    ]);
    for query in ["-tides", "title:tides", "\"tides", "(tides AND", "tides^9 [* TO", "NOT tides ?"]
    {
        assert_eq!(sources(&docs, query).await, ["1.md"], "{query}");
    }
    assert_eq!(sources(&docs, "c++").await, ["2.md"]);
    assert_eq!(sources(&docs, "the ? operator").await, ["4.md"]);
    for query in ["", "*", "?!", "what is the"] {
        assert_eq!(search(&docs, query).await, Found::default(), "{query}");
    }
}

#[tokio::test]
async fn a_repeated_passage_is_cited_from_its_smallest_file() {
    let chapter = "# Tides\n\nThe moon pulls.\n";
    let docs = folder(&[("all.md", &*format!("{chapter}# Salt\n\nRivers.")), ("one.md", chapter)]);
    assert_eq!(sources(&docs, "moon").await, ["one.md"]);
}

#[tokio::test]
async fn endless_lines_and_nesting_give_short_passages() {
    let docs = folder(&[
        ("line.txt", format!("{} moon", "é".repeat(20_000))),
        ("words.md", format!("{} moon", "word ".repeat(20_000))),
        ("deep.html", format!("{}{}deep moon\x1b[2J", "<div>".repeat(20_000), "</b>".repeat(2000))),
    ]);
    let hits = search(&docs, "moon").await.hits;
    assert_eq!(hits.len(), 3);
    assert!(hits.iter().all(|hit| hit.text.len() <= 1100 && !hit.text.contains('\x1b')));
}

#[tokio::test]
async fn reads_the_folder_at_the_first_search_and_again_after_a_failure() {
    let docs = folder(&[("a.md", "Salt.")]);
    let index = FolderSearch::new(&docs).unwrap();
    let large = |number| docs.path().join(format!("{number}.txt"));
    for number in 0..65 {
        fs::File::create(large(number)).unwrap().set_len(32 << 20).unwrap();
    }
    let error = index.search("salt", 5).await.unwrap_err();
    assert!(error.to_string().contains("2 GiB of them: choose a smaller folder"), "{error}");

    (0..65).for_each(|number| fs::remove_file(large(number)).unwrap());
    assert_eq!(index.search("salt", usize::MAX).await.unwrap().hits.len(), 1);
    assert!(index.search("salt", 0).await.unwrap().hits.is_empty());
    assert!(index.search(&"salt ".repeat(3000), 5).await.is_err());
}

#[tokio::test]
async fn a_missing_or_empty_folder_is_named() {
    let docs = folder(&[("photo.png", "")]);
    for name in ["missing", "photo.png"] {
        let error = FolderSearch::new(docs.path().join(name)).err().unwrap();
        assert!(error.to_string().contains(name), "{error}");
    }
    assert!(search(&docs, "tides").await.warnings[0].contains("no Markdown, text or HTML"));
}
