//! Words as people type them.

/// Longer than any word of ours, so comparing further would only cost time.
const LONGEST_WORD: usize = 100;

/// The form in which words are compared: case is ignored, and `_` equals `-`.
pub(crate) fn fold(word: &str) -> String {
    word.trim().to_ascii_lowercase().replace('_', "-")
}

/// The known word that `typed` is most likely a slip for.
pub(crate) fn nearest<'a>(
    typed: &str,
    known: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    if typed.len() > LONGEST_WORD {
        return None;
    }
    let scored =
        known.into_iter().map(|word| (strsim::normalized_damerau_levenshtein(typed, word), word));
    scored.filter(|(score, _)| *score >= 0.6).max_by(|a, b| a.0.total_cmp(&b.0)).map(|best| best.1)
}

/// `a, b or c`.
pub(crate) fn one_of<'a>(words: impl IntoIterator<Item = &'a str>) -> String {
    match words.into_iter().collect::<Vec<_>>().as_slice() {
        [first @ .., last] if !first.is_empty() => format!("{} or {last}", first.join(", ")),
        words => words.concat(),
    }
}

/// A user's text for a message: escaped, and cut if it is long.
pub(crate) fn quoted(text: &str) -> String {
    let shown = &text[..text.floor_char_boundary(300)];
    format!("{shown:?}{}", if shown.len() < text.len() { "…" } else { "" })
}
