//! What a misspelled name probably meant.

/// Past this many, a list of names is noise.
const MOST_LISTED: usize = 12;

/// The candidate that differs from `name` only in case, or else by the fewest edits, if few enough.
pub(crate) fn closest<'a, S: AsRef<str>>(name: &str, candidates: &'a [S]) -> Option<&'a str> {
    let name = name.to_lowercase();
    let most_edits = name.chars().count().div_ceil(3);
    candidates
        .iter()
        .map(AsRef::as_ref)
        .map(|candidate| (strsim::osa_distance(&name, &candidate.to_lowercase()), candidate))
        .filter(|&(edits, _)| edits <= most_edits)
        .min_by_key(|&(edits, _)| edits)
        .map(|(_, candidate)| candidate)
}

/// A help line: "did you mean `x`?", or else "the `plural` are `a`, `b`".
pub(crate) fn did_you_mean<S: AsRef<str>>(name: &str, candidates: &[S], plural: &str) -> String {
    if let Some(candidate) = closest(name, candidates) {
        return format!("did you mean `{candidate}`?");
    }
    if candidates.is_empty() {
        return format!("there are no {plural}");
    }
    let listed: Vec<_> =
        candidates.iter().take(MOST_LISTED).map(|name| format!("`{}`", name.as_ref())).collect();
    match candidates.len() - listed.len() {
        0 => format!("the {plural} are {}", listed.join(", ")),
        more => format!("the {plural} are {} and {more} more", listed.join(", ")),
    }
}

#[cfg(test)]
mod tests {
    use super::did_you_mean;

    #[test]
    fn suggests_a_near_name_and_otherwise_lists_them() {
        let help = |name| did_you_mean(name, &["search", "END"], "nodes");
        assert_eq!(help("End"), "did you mean `END`?");
        assert_eq!(help("serach"), "did you mean `search`?");
        assert_eq!(help("publish"), "the nodes are `search`, `END`");
    }
}
