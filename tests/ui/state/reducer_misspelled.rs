use graph_runtime::prelude::*;

#[state]
struct Notes {
    #[reducer(apend)]
    lines: Vec<String>,
}

fn main() {
    // The whole surface is still there, so these uses add no errors.
    let update: NotesUpdate = Notes::update().lines(vec![]).replace_lines(vec![]);
    Notes::default().merge(update).unwrap();
}
