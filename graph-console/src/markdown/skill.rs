//! A graph as a `SKILL.md`.

use graph_runtime::graph::{Endpoint, Node, Shape};
use serde_json::Value;

use super::{code, fenced};
use crate::{program::Program, terminal::one_line, text::excerpt};

const MARK: &str = "<!-- Written by the `skill` command, which replaces this file. -->";

pub(crate) fn is_generated(file: &[u8]) -> bool {
    String::from_utf8_lossy(file).contains(MARK)
}

/// `command` is what starts the program, and `arguments` what its `run` takes.
pub(crate) fn skill(program: &Program, command: &str, arguments: String) -> String {
    let about = if program.about.is_empty() {
        format!("Runs the {} workflow.", program.name)
    } else {
        program.about.clone()
    };
    let description = format!(
        "{} Use it to start, inspect or continue a thread of `{command}`.",
        excerpt(&about, 800)
    );
    let words =
        program.name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let name = words.collect::<Vec<_>>().join("-").to_ascii_lowercase();
    // A JSON string is a YAML string.
    let mut page =
        format!("---\nname: {name}\ndescription: {}\n---\n\n{MARK}\n\n", Value::from(description));
    page += &format!(
        "# {}\n\n{about}\n\n## Procedure\n\n{}",
        program.name,
        fenced("mermaid", &program.shape.state_diagram())
    );
    page += "## Nodes\n\n";
    page.extend(
        program
            .shape
            .nodes
            .iter()
            .enumerate()
            .map(|(index, node)| describe(program.shape, index, node)),
    );
    page += &format!("\n## Limits\n\n{}\n## State\n\n{}\n", limits(program.shape), schema(program));
    page + &commands(program, command, &arguments)
}

/// The conditions stand here too, as written, since the diagram has to escape their signs.
fn describe(shape: &Shape, index: usize, node: &Node) -> String {
    let mut notes = Vec::from_iter((!node.docs.is_empty()).then(|| one_line(node.docs)));
    if node.pause {
        notes.push("The thread stops before it, until it is approved or rejected.".into());
    }
    notes.extend(node.block.map(|block| {
        if shape.blocks[block].per_item {
            "It runs once for each item."
        } else {
            "It runs beside the other branches."
        }
        .into()
    }));
    let heading = format!(
        "- {}{}{}\n",
        code(node.name),
        if notes.is_empty() { "" } else { ": " },
        notes.join(" ")
    );
    shape.edges.iter().filter(|edge| edge.from == Endpoint::Node(index)).fold(
        heading,
        |text, edge| {
            let to = match edge.to {
                Endpoint::Node(next) => code(shape.nodes[next].name),
                Endpoint::Start | Endpoint::End => "the end".into(),
            };
            let condition = if edge.label.is_empty() {
                String::new()
            } else {
                format!(": {}", code(edge.label))
            };
            format!("{text}  - then {to}{condition}\n")
        },
    )
}

fn limits(shape: &Shape) -> String {
    let limited = shape.nodes.iter().filter(|node| !node.attributes.is_empty());
    let line = |node: &Node| {
        let attributes: Vec<_> = node.attributes.iter().map(|attribute| code(attribute)).collect();
        format!("- {}: {}\n", code(node.name), attributes.join(", "))
    };
    match limited.map(line).collect::<String>() {
        none if none.is_empty() => "No node has a limit of its own.\n".into(),
        lines => format!(
            "The program enforces these. Past `max_visits` the thread goes to its `else` node, or fails.\n\n{lines}"
        ),
    }
}

fn schema(program: &Program) -> String {
    let header =
        "| Field | Type | A write | First value | Meaning |\n|---|---|---|---|---|\n".to_owned();
    program.fields.iter().fold(header, |table, field| {
        let reset = if field.reset { ", again at each turn" } else { "" };
        let cells = [
            code(field.name),
            code(field.type_name),
            field.reducer.map_or_else(
                || "replaces".into(),
                |reducer| format!("merges by {}", code(reducer)),
            ),
            code(&program.first_state[field.name].to_string()) + reset,
            one_line(field.docs),
        ];
        format!("{table}| {} |\n", cells.map(|cell| cell.replace('|', "\\|")).join(" | "))
    })
}

fn commands(program: &Program, command: &str, arguments: &str) -> String {
    let review = if program.shape.nodes.iter().any(|node| node.pause) {
        let reject = if program.can_reject {
            format!(" or `{command} reject ID --feedback TEXT`")
        } else {
            String::new()
        };
        format!(
            "   - `paused` with `at_pause`: the decision is a person's. Show them the state, and pass on what they say with \
             `{command} approve ID --step STEP`{reject}.\n"
        )
    } else {
        String::new()
    };
    format!(
        "## How to work

The program keeps the state and chooses each next node. Add `--json` to any command to get one object.

1. Start a thread with `{command} run {arguments}`, and note its id, `thread`.
2. Read it with `{command} show ID --markdown`, which gives the latest state and the log of every step.
3. Act on its `status`, and go back to 2:
   - `paused` with `questions`: do what a question's `prompt` asks, and give the result with \
`{command} answer ID --question QUESTION_ID VALUE`. The value is text, JSON or `@FILE`. One of the wrong type is refused, \
and the question stays open.
{review}   - `failed`: put right what `error` names, then `{command} recover ID`.
   - `running` or `sleeping`: `{command} follow ID` if it is `active`, and otherwise `{command} recover ID --wait`.
   - `done` or `cancelled`: stop, and report the state. If `limit_hit` is set, say that a limit ended the work.
"
    )
}
