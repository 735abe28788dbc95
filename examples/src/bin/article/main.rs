//! Outlines an article, then writes it.

use std::process::ExitCode;

use graph_agents::model::{Llm, ModelArgs, Request};
use graph_console::Console;
use graph_examples::not_blank;
use graph_runtime::prelude::*;
use schemars::JsonSchema;
use serde::Deserialize;

#[state]
struct Article {
    /// What the article is about.
    topic: String,
    title: String,
    /// What it says, in order.
    points: Vec<String>,
    /// The article in Markdown, under its title.
    article: String,
    /// The words of the body.
    word_count: usize,
}

graph! {
    /// Outlines an article, then writes it.
    enum ArticleGraph(state: Article, llm: Llm) {
        /// Chooses a title and 3 to 6 points.
        outline,
        /// Writes a section for each point.
        write,
    }

    START -> outline -> write -> END;
}

#[derive(Deserialize, JsonSchema)]
struct Outline {
    /// One line of a few words.
    #[schemars(length(min = 1))]
    title: String,
    /// What the article says, in order.
    #[schemars(length(min = 3, max = 6))]
    points: Vec<String>,
}

async fn outline(state: &Article, cx: &Context<Llm>) -> NodeResult<ArticleUpdate> {
    let request = Request::new().system("Outline an article on the topic.").user(&state.topic);
    let Outline { title, points } = cx.deps().typed(cx, request).await?;
    Ok(Article::update().title(title).points(points))
}

async fn write(state: &Article, cx: &Context<Llm>) -> NodeResult<ArticleUpdate> {
    let Article { topic, title, points, .. } = state;
    let request = Request::new()
        .system("Write the article in Markdown, a section for each point. Leave out the title.")
        .user(format!("Topic: {topic}\nTitle: {title}\nPoints:\n- {}", points.join("\n- ")));
    let body = cx.deps().text(cx, request).await?;
    // Markdown's own marks, such as `##`, are no words.
    let words = body.split_whitespace().filter(|word| word.contains(char::is_alphanumeric));
    Ok(Article::update().word_count(words.count()).article(format!("# {title}\n\n{body}")))
}

#[derive(clap::Args)]
struct Input {
    /// What to write about
    #[arg(value_parser = not_blank)]
    topic: String,
}

fn main() -> ExitCode {
    Console::<ArticleGraph, ModelArgs>::new("article", async |model: ModelArgs| Ok(model.llm()?))
        .input(|input: Input, _| Ok(Article::update().topic(input.topic)))
        .document("article")
        .summary(|state| format!("{}: {} words", state.title, state.word_count))
        .main()
}
