//! The drafts and scores that come with no model.

use std::collections::HashSet;

use super::*;

#[test]
fn a_good_score_ends_the_loop_with_a_cited_draft() {
    let cli = research();
    let paused = run(&cli, TOPIC);

    assert_eq!((&paused["status"], &paused["next"]), (&"paused".into(), &"human_review".into()));
    assert_eq!(score_and_attempts(&paused), (10, 1));
    assert_eq!(cli.nodes("t"), ["plan", "search", "write", "critique"]);
    let expected = format!(
        "# {TOPIC}\n\n*Compiled offline, with no model: every passage is quoted from its source.*\
         \n\n**Tides** [1]\n\n> {ANSWER}\n\n## Sources\n\n1. sea/tides.md\n"
    );
    assert_eq!(draft(&paused), expected);
}

#[test]
fn progress_and_the_mode_go_to_standard_error() {
    let output = research().command(&["run", TOPIC, "--json"]).output().unwrap();
    let progress = String::from_utf8(output.stderr).unwrap();
    assert!(progress.contains("offline") && progress.contains("10/10"), "{progress}");
    assert_eq!(serde_json::from_slice::<Value>(&output.stdout).unwrap()["status"], "paused");
}

#[test]
fn nonsense_scores_low_and_stops_after_three_rounds() {
    for (topic, score) in [("zorblax quuxify", 0), ("?!", 0), ("magma salt moon", 0)] {
        let paused = run(&research(), topic);
        assert_eq!(score_and_attempts(&paused), (score, 3), "{topic}");
        assert_eq!(paused["next"], "human_review");
    }
    assert!(draft(&run(&research(), "zorblax")).contains("Nothing was found"));
}

#[test]
fn one_word_that_is_found_nowhere_keeps_the_score_under_8() {
    let cli = research();
    write(&cli, "more.md", "The strong pull of the moon causes high tides.");
    let paused = run(&cli, "Does the strong pull of the moon cause high tides on Titan?");
    assert_eq!(score_and_attempts(&paused), (7, 3));
    assert!(draft(&paused).contains("mentions \"titan\""));
    assert!(list(&paused, "problems").contains(&"nothing was found for \"titan\""));
}

#[test]
fn the_next_round_finds_what_was_missing_and_nothing_twice() {
    let cli = research();
    // These fill the first round, and the rest keeps their words rare.
    for day in 0..14 {
        write(&cli, &format!("log/{day}.md"), format!("# Neap tides\n\nNeap tides on day {day}."));
    }
    let rocks: String = (0..200).map(|n| format!("# Rock {n}\n\nIt is basalt {n}.\n")).collect();
    write(&cli, "rocks.md", rocks);
    let paused = run(&cli, "neap tides and basalt");

    assert_eq!(score_and_attempts(&paused), (10, 2));
    assert_eq!(list(&paused, "queries"), ["basalt"]);
    assert!(
        draft(&paused).contains("Neap tides on day") && draft(&paused).contains("It is basalt")
    );
    let findings = list(&paused, "findings");
    assert_eq!((findings.len(), findings.iter().collect::<HashSet<_>>().len()), (24, 24));
}

#[test]
fn feedback_steers_the_next_rounds() {
    let cli = research();
    let first = run(&cli, TOPIC);
    let second = cli.json(&["reject", "t", "--feedback", "Please say more about salt."]);
    assert!(!draft(&first).contains("Rivers"));
    assert!(draft(&second).contains(ANSWER) && draft(&second).contains("> Rivers carry salt"));
    assert!(list(&second, "findings").starts_with(&list(&first, "findings")));
    assert_eq!(score_and_attempts(&second), (10, 2));

    // A rejection earns three more rounds.
    let third = cli.json(&["reject", "t", "--feedback", "Leave out rivers. Add glaciers."]);
    assert!(draft(&third).contains(ANSWER) && !draft(&third).contains("Rivers carry"));
    assert_eq!((&third["status"], score_and_attempts(&third).1), (&"paused".into(), 5));
}

#[test]
fn feedback_with_no_subject_asks_for_more_passages() {
    let cli = research();
    for day in 0..8 {
        write(&cli, &format!("{day}.md"), format!("Wind causes odd tides on day {day}."));
    }
    let quotes = |thread: Value| draft(&thread).matches("\n> ").count();
    assert_eq!(quotes(run(&cli, TOPIC)), 4);
    assert_eq!(quotes(cli.json(&["reject", "t", "--feedback", "Too short."])), 6);
}

#[test]
fn a_command_that_quotes_the_topic_is_no_answer() {
    let cli = research();
    write(
        &cli,
        "README.md",
        "# Usage\n\nTry it:\n\n```\nresearch run \"why do glaciers melt\"\n```",
    );
    assert_eq!(score_and_attempts(&run(&cli, "why do glaciers melt")), (2, 3));
}

#[test]
fn a_quotation_leaves_out_what_has_no_bearing() {
    let cli = research();
    write(&cli, "diary.md", "# Monday\n\nIt rained.\n\nKrill glow at night.\n\nThe menu was:");
    assert!(draft(&run(&cli, "krill")).contains("[1]\n\n> Krill glow at night.\n\n## Sources"));
}

#[test]
fn of_a_table_only_the_rows_that_bear_are_quoted() {
    let cli = research();
    write(&cli, "zoo.md", "|Name|Eats|\n|-|-|\n|Cow|hay|\n|Cat|mice|\n|Whale|krill|\n|Bee|nectar|");
    let rows = "> - Name | Eats\n> - …\n> - Whale | krill\n> - …\n";
    assert!(draft(&run(&cli, "krill")).contains(rows));
}

#[test]
fn the_critique_tells_absent_words_from_scattered_ones() {
    let paused = run(&research(), "magma on Titan");
    let reason =
        r#"0 of 2 key words are covered; missing: "titan"; found apart from the others: "magma"."#;
    assert_eq!(paused["state"]["critique"], reason);
}

#[test]
fn vietnamese_and_punctuation_are_just_text() {
    for topic in ["Thủy triều là gì?", "thuy trieu la gi", "-\"thủy\" +(triều): [*"] {
        let cli = research();
        write(&cli, "biển.md", "Thủy triều do Mặt Trăng gây ra.");
        let paused = run(&cli, topic);
        assert_eq!(score_and_attempts(&paused), (10, 1), "{topic}");
        assert!(draft(&paused).contains("Mặt Trăng") && draft(&paused).contains("1. biển.md"));
    }
}

#[test]
fn quoted_text_is_never_live_markup() {
    let cli = research();
    write(&cli, "a.txt", "Krill <img src=x> ![a](http://example.org) \\<b> and `Vec<T>`.");
    let paused = run(&cli, "krill <b>");
    let expected = r"> Krill \<img src=x> ![a]\(http://example.org) \\\<b> and `Vec<T>`.";
    assert!(draft(&paused).starts_with(r"# krill \<b>"));
    assert!(draft(&paused).contains(expected), "{}", draft(&paused));
}
